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


def likeness(one: str, other: str) -> str | None:
    """The original's three kinds of near-duplicate: "equal", "contained" or "similar"."""
    short, long = sorted((normalise(one), normalise(other)), key=len)
    if short and short == long:
        return "equal"
    if len(short) >= SHORTEST_CONTAINED and short in long and len(short) >= LEAST_CONTAINED_SHARE * len(long):
        return "contained"
    if len(short) >= SHORTEST_SIMILAR and jaccard(short, long) >= LEAST_SIMILARITY:
        return "similar"
    return None


def jaccard(one: str, other: str) -> float:
    left, right = set(pairwise(one)), set(pairwise(other))
    return len(left & right) / len(left | right)


def repeats(one: str, other: str) -> bool:
    """A near-duplicate that differs in no negation, number or word of substance."""
    kind = likeness(one, other)
    one, other = one.lower(), other.lower()
    if not kind or any(marker.findall(one) != marker.findall(other) for marker in (NUMBER, NEGATION, CHANGE)):
        return False
    return kind != "similar" or _bare(one) == _bare(other)


def contradicts(one: str, other: str) -> bool:
    """The same words, with and without a negation."""
    one, other = one.lower(), other.lower()
    flipped = len(NEGATION.findall(one)) % 2 != len(NEGATION.findall(other)) % 2
    return flipped and _bare(NEGATION.sub("", one)) == _bare(NEGATION.sub("", other))


def _bare(text: str) -> str:
    return normalise(PARTICLES.sub("", text))
