"""The Porter2 English stemmer, as Snowball 3 defines it. The steps keep the numbers of its description.

A suffix is removed only within a region. R1 starts after the first consonant that follows a vowel, and R2 likewise
within R1. While the steps run, a "y" that is a consonant is written "Y".
"""

from functools import lru_cache

VOWELS = frozenset("aeiouy")
DOUBLES = ("bb", "dd", "ff", "gg", "mm", "nn", "pp", "rr", "tt")
R1_PREFIXES = ("arsen", "commun", "emerg", "gener", "inter", "later", "organ", "past", "univers")
WHOLE_WORDS = {
    "skis": "ski",
    "skies": "sky",
    "idly": "idl",
    "gently": "gentl",
    "ugly": "ugli",
    "early": "earli",
    "only": "onli",
    "singly": "singl",
}
UNCHANGED = ("sky", "news", "howe", "atlas", "cosmos", "bias", "andes")
KEEP_EED = ("proc", "exc", "succ")
KEEP_ING = ("inn", "out", "cann", "herr", "earr", "even")

# In each table a suffix stands before any shorter one that it ends with, since only the longest counts.
STEP_1B = ("eedly", "ingly", "edly", "eed", "ing", "ed")
STEP_2 = {
    "ational": "ate",
    "fulness": "ful",
    "iveness": "ive",
    "ization": "ize",
    "ousness": "ous",
    "biliti": "ble",
    "lessli": "less",
    "tional": "tion",
    "alism": "al",
    "aliti": "al",
    "ation": "ate",
    "entli": "ent",
    "fulli": "ful",
    "iviti": "ive",
    "ogist": "og",
    "ousli": "ous",
    "abli": "able",
    "alli": "al",
    "anci": "ance",
    "ator": "ate",
    "enci": "ence",
    "izer": "ize",
    "bli": "ble",
    "ogi": "og",
    "li": "",
}
STEP_3 = {
    "ational": "ate",
    "tional": "tion",
    "alize": "al",
    "ative": "",
    "icate": "ic",
    "iciti": "ic",
    "ical": "ic",
    "ness": "",
    "ful": "",
}
STEP_4 = dict.fromkeys(("ement", "able", "ance", "ence", "ible", "ment", "ant", "ate", "ent"), "")
STEP_4 |= dict.fromkeys(("ion", "ism", "iti", "ive", "ize", "ous", "al", "er", "ic"), "")
ONLY_AFTER = {"ogi": "l", "li": "cdeghkmnrt", "ion": "st"}  # the letters that may stand before these suffixes


@lru_cache(maxsize=2**15)  # the distiller and the index ask for the same words
def porter2(word: str) -> str:
    """The stem of a word of the letters a to z."""
    if len(word) <= 2 or word in UNCHANGED:
        return word
    if word in WHOLE_WORDS:
        return WHOLE_WORDS[word]
    word = _mark_consonant_y(word)
    r1 = _first_region(word)
    r2 = _region_after(word, r1)
    word = _step_1a(word)
    word = _step_1b(word, r1)
    word = _step_1c(word)
    word = _replace_suffix(word, STEP_2, r1)
    word = _replace_suffix(word, STEP_3, r2 if word.endswith("ative") else r1)
    word = _replace_suffix(word, STEP_4, r2)
    word = _step_5(word, r1, r2)
    return word.replace("Y", "y")


def _mark_consonant_y(word: str) -> str:
    if "y" not in word:
        return word
    marked = ""
    for letter in word:
        is_consonant_y = letter == "y" and (not marked or marked[-1] in VOWELS)
        marked += "Y" if is_consonant_y else letter
    return marked


def _first_region(word: str) -> int:
    if word.startswith(R1_PREFIXES):
        return next(len(prefix) for prefix in R1_PREFIXES if word.startswith(prefix))
    return _region_after(word, 0)


def _region_after(word: str, start: int) -> int:
    for at in range(start + 1, len(word)):
        if word[at - 1] in VOWELS and word[at] not in VOWELS:
            return at + 1
    return len(word)


def _has_vowel(text: str) -> bool:
    return not VOWELS.isdisjoint(text)


def _ends_in_short_syllable(word: str) -> bool:
    if word.endswith("past"):
        return True
    if len(word) < 2 or word[-1] in VOWELS or word[-2] not in VOWELS:
        return False
    return len(word) == 2 or (word[-3] not in VOWELS and word[-1] not in "wxY")


def _longest_suffix(word: str, suffixes: tuple[str, ...]) -> str:
    if not word.endswith(suffixes):  # most words, and much faster than the loop
        return ""
    return next(suffix for suffix in suffixes if word.endswith(suffix))


def _step_1a(word: str) -> str:
    """Plurals."""
    if word.endswith("sses"):
        return word[:-2]
    if word.endswith(("ied", "ies")):
        return word[:-3] + ("i" if len(word) > 4 else "ie")
    if word.endswith("s") and not word.endswith(("us", "ss")) and _has_vowel(word[:-2]):
        return word[:-1]
    return word


def _step_1b(word: str, r1: int) -> str:
    """-ed and -ing."""
    suffix = _longest_suffix(word, STEP_1B)
    if not suffix:
        return word
    stem = word.removesuffix(suffix)
    if suffix in ("eed", "eedly"):
        return stem + "ee" if len(stem) >= r1 and stem not in KEEP_EED else word
    if suffix == "ing" and stem in KEEP_ING:
        return word
    if suffix == "ing" and len(stem) == 2 and stem[1] == "y":  # dying
        return stem[0] + "ie"
    return _mend_stem(stem, r1) if _has_vowel(stem) else word


def _mend_stem(stem: str, r1: int) -> str:
    """Undo what -ed or -ing did to the spelling: hoping and hopping, but added."""
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem.endswith(DOUBLES):
        return stem if len(stem) == 3 and stem[0] in "aeo" else stem[:-1]
    if len(stem) == r1 and _ends_in_short_syllable(stem):
        return stem + "e"
    return stem


def _step_1c(word: str) -> str:
    """A final y after a consonant."""
    if len(word) > 2 and word[-1] in "yY" and word[-2] not in VOWELS:
        return word[:-1] + "i"
    return word


def _replace_suffix(word: str, replacements: dict[str, str], region: int) -> str:
    """Steps 2 to 4."""
    suffix = _longest_suffix(word, tuple(replacements))
    stem = word.removesuffix(suffix)
    if not suffix or len(stem) < region:
        return word
    if suffix in ONLY_AFTER and stem[-1] not in ONLY_AFTER[suffix]:
        return word
    return stem + replacements[suffix]


def _step_5(word: str, r1: int, r2: int) -> str:
    """A final e, and the second l of two."""
    stem = word[:-1]
    if word.endswith("e") and (len(stem) >= r2 or (len(stem) >= r1 and not _ends_in_short_syllable(stem))):
        return stem
    if word.endswith("ll") and len(stem) >= r2:
        return stem
    return word
