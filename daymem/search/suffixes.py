"""The stemmer that an index of format 1 was written with. It has no twin: such a site has its own scripts."""

SHORTEST_STEM = 3
DERIVING_STEP = 2  # the step of the suffix table that strips -ation, -ment, -er and the like
SHORTEST_DERIVED_STEM = 5


def strip_suffixes(word: str, steps: list[list[tuple[str, str]]]) -> str:
    for step, rules in enumerate(steps):
        shortest = SHORTEST_DERIVED_STEM if step == DERIVING_STEP else SHORTEST_STEM
        for suffix, replacement in rules:
            if word.endswith(suffix):
                if len(word) - len(suffix) + len(replacement) >= shortest:
                    word = word[: -len(suffix)] + replacement
                break
    ends_doubled = len(word) > SHORTEST_STEM and word[-1] == word[-2]  # the "runn" of "running"
    return word[:-1] if ends_doubled else word
