"""Whether two facts say the same, or whether one corrects the other."""

from itertools import pairwise

from daymem.core.patterns import regex

IGNORED = regex(r"""[\s，。、；：！？,.;:!?"'“”‘’()（）\[\]【】—\-~·]""")
NUMBER = regex(r"-?\d+(?:[.:]\d+)*|[零〇一二两三四五六七八九十百千万半]+")
NEGATION = regex(r"不再|[不没未无非别勿]|\b(?:not|no longer|no|never|cannot)\b|n['’]t\b")
CHANGE = regex(
    r"[但除改只仅戒停禁忌免少]|以前|曾经?|过去|原来|讨厌|拒绝|取消|放弃|偶尔|[周期][日天末]"
    r"|\b(?:but|except|only|unless|until|instead|used to|former\w*|stop\w*|quit|rarely|hardly|without|avoid\w*"
    r"|(?:dis|un|non|ex-)\w+|\w+day)\b"
)
PARTICLES = regex(r"[的地得了着过是会要很都也还就啊吧呢]|\b(?:a|an|the|do|does|very|really)\b")
SHORTEST_CONTAINED = 6  # characters
LEAST_CONTAINED_SHARE = 0.45  # of the longer text
SHORTEST_SIMILAR = 10  # characters
LEAST_SIMILARITY = 0.78


def normalise(text: str) -> str:
    return IGNORED.sub("", text.lower())


def likeness(first: str, second: str) -> str | None:
    """Return "equal", "contained" or "similar" if two texts are near-duplicates by the original's rules."""
    short, long = sorted((normalise(first), normalise(second)), key=len)
    if short and short == long:
        return "equal"
    if len(short) >= SHORTEST_CONTAINED and short in long and len(short) >= LEAST_CONTAINED_SHARE * len(long):
        return "contained"
    if len(short) >= SHORTEST_SIMILAR and jaccard(short, long) >= LEAST_SIMILARITY:
        return "similar"
    return None


def jaccard(first: str, second: str) -> float:
    left, right = set(pairwise(first)), set(pairwise(second))
    return len(left & right) / len(left | right)


def repeats(first: str, second: str) -> bool:
    """Whether two texts are near-duplicates that differ in no negation, number or word of substance."""
    kind = likeness(first, second)
    first, second = first.lower(), second.lower()
    if not kind or any(marker.findall(first) != marker.findall(second) for marker in (NUMBER, NEGATION, CHANGE)):
        return False
    return kind != "similar" or _bare(first) == _bare(second)


def contradicts(first: str, second: str) -> bool:
    """Whether two texts are the same words, with and without a negation."""
    first, second = first.lower(), second.lower()
    flipped = len(NEGATION.findall(first)) % 2 != len(NEGATION.findall(second)) % 2
    return flipped and _bare(NEGATION.sub("", first)) == _bare(NEGATION.sub("", second))


def _bare(text: str) -> str:
    return normalise(PARTICLES.sub("", text))
