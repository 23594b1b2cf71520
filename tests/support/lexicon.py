"""Writes `daymem/search/data/lexicon.json` from `english_words.txt` and `syllables.txt`.

python tests/support/lexicon.py
"""

import json
import re
from collections import defaultdict
from pathlib import Path

from daymem.search.corrections import BASE64, SHORTEST_CORRECTED, bits_of
from daymem.search.tables import load_tables

HERE = Path(__file__).parent
TARGET = HERE.parents[1] / "daymem/search/data/lexicon.json"
CHARACTERS_PER_WORD = 2  # 12 bits, so that 1 of 300 slips passes for a word

# The list does not say which words are verbs. These endings spare the filter most of the forms that no word has.
# For the same reason, the list spells out the -ly of words with no telling ending, and the -er of long ones.
INFLECTED = re.compile(r".*[aeiouy].*([^e]ed|ing|[^aeiosu]s|es)|.{3,}(?<![pl])ly")
NOUN = re.compile(
    r".{3,}(ion|ment|ness|ity|ism|ist|ship|hood|[ae]nc[ey]|ogy|[ts]or|ian|um|[aio]|ette|itude|let)"
    r"|.{4,}(phone|scope|time|side|stone|fish|craft|light|land|head|point|cake|box|back|down|off|over|ular|age)"
    r"|.{4,}(some|berry|sis|itis|enth|ieth|iest|where)"
    r"|.{4,}([^flprv]y|[eo]ry|ball|board|book|man|room|house|out|up|ware|way|wood|work)|.{6,}er"
)
VERB_LIKE_A_NOUN = re.compile(
    r"(auc|audi|cau|condi|func|men|mo|parti|peti|posi|ques|ra|sanc|sec|sta|transi|vaca)tion|(commis|envi|pen|provi|ver)sion"
    r"|(champ|cush|fash)ion|(aug|com|comple|compli|decre|docu|experi|fer|frag|imple|incre|instru|seg|supple|tor)ment"
    r"|(adv|bal|dist|enh|fin|freel|refin)ance|(comm|experi|influ|lic|refer|sent|sequ|sil)ence"
    r"|(cen|fac|men|moni|refac|spon)[ts]or|(as|con|in|per|re|sub)sist|(black|en|short|white)list"
    r"|harness|vacuum|witness|worship|network|onboard|shampoo|tattoo|radio|video|lobby|study|remedy|embody|accompany"
    r"|.*[aeo]y|.*(cover|sider|member|counter|gister|nister|neer|teer|fer|power|liver|courage)"
    r"|highlight|leverage|package|salvage|pinpoint|telephone|massage|message|bandage|envisage|disengage|rummage"
)
ADJECTIVE = re.compile(r".{3,}(ous|ful|less|[st]ive|[ai]ble|ic|[^e]al|[ae]nt|[^e]ary)")
VERB_LIKE_AN_ADJECTIVE = re.compile(
    r"disable|marshal|signal|spiral|traffic|panic|picnic|frolic|.*(sent|vent|plant|chant)|accent|indent|orient|parent|patent"
    r"|relent|repent|warrant|.*ment"
)
NO_PLURAL = re.compile(r".{3,}(ous|ful|[ln]ess|[ai]ble|ism|ical|ional)")
NO_ADVERB = {"accident", "incident"}  # for "accidently" is a common slip

ONE_SYLLABLE = re.compile(r"(s?qu|[^aeiou]*)[aeiou][^aeiouwxy]")
STRESSED_LAST = re.compile(
    r".*(begin|[^i]mit|cur|(con|de|in|pre|re|trans)fer|[^s]pel|trol|forget|regret|[^e]fit|[^s]set|run|bid|bug|quip|quit)"
    r"|allot|appal|babysit|deter|distil|embed|enrol|enthral|excel|format|fulfil|handicap|instil|kidnap|offset|overlap"
    r"|program|rebel|rebut|recap|underpin|unplug|unwrap|unzip|bootstrap|eavesdrop|undercut|zigzag"
)
STRESSED_EARLIER = {"profit", "vomit", "summit", "hermit"}
DOUBLED_IN_BRITAIN = re.compile(r".*([^aeiou][ae]l|[diu]al|uel|cil)|worship")
PLURAL_IN_OES = {"domino", "echo", "embargo", "hero", "potato", "superhero", "tomato", "torpedo", "veto"}


def lines_of(name):
    return [line for line in (HERE / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def plurals(word):
    if word in PLURAL_IN_OES or re.search("(s|x|z|sh)$", word):
        return [word + "z" * (word == "quiz") + "es"]
    if word.endswith("ch"):
        return [word + ("s" if word in ("epoch", "monarch", "patriarch", "stomach") else "es")]
    if re.search("[^aeiou]y$", word):
        return [word[:-1] + "ies"]
    if word in ("cargo", "mango", "mosquito", "tornado", "volcano", "zero"):
        return [word + "s", word + "es"]
    return [word + "s"]


def adverb(word):
    if word.endswith("ic") and word != "public":
        return word + "ally"
    if word.endswith("le"):
        return word[:-1] + "y"
    return re.sub("(?<=[^aeiou])y$", "i", word) + "ly"


def stems(word):
    """Return how a word is spelled before -ed and -er."""
    if ONE_SYLLABLE.fullmatch(word) or (STRESSED_LAST.fullmatch(word) and word not in STRESSED_EARLIER):
        return [word + word[-1]]
    if DOUBLED_IN_BRITAIN.fullmatch(word):
        return [word, word + word[-1]]
    if word.endswith("ic"):
        return [word + "k"]
    return [re.sub("(?<=[^aeiou])y$", "i", word).removesuffix("e")]


def participles(word):
    if word.endswith("ie"):
        return [word[:-2] + "ying"]
    if word.endswith(("y", "ee", "oe", "dye")):
        return [word + "ing"]
    return [stem + "ing" for stem in stems(word)]


def inflections(word):
    if word.istitle() or (INFLECTED.fullmatch(word) and word not in ("embed", "bias")):
        return []
    forms = [] if NO_PLURAL.fullmatch(word) else plurals(word)
    if NOUN.fullmatch(word) and not VERB_LIKE_A_NOUN.fullmatch(word):
        return forms
    if ADJECTIVE.fullmatch(word) and not VERB_LIKE_AN_ADJECTIVE.fullmatch(word):
        return forms if word in NO_ADVERB else [*forms, adverb(word)]
    forms = [*plurals(word), *participles(word)]
    if word.endswith("ate"):
        forms.append(adverb(word))
    for stem in stems(word):
        forms.append(stem + "ed")
        if len(word) <= 4:
            forms.append(stem + "er")
    return forms


def english_words():
    words = set(load_tables()["words"]["irregular"])
    for word in " ".join(lines_of("english_words.txt")).split():
        words.update([word.lower(), *inflections(word)])
    return {word for word in words if len(word) >= SHORTEST_CORRECTED}


def bloom_filter(words):
    values = [0] * (CHARACTERS_PER_WORD * len(words))
    for word in words:
        for bit in bits_of(word, 6 * len(values)):
            values[bit // 6] |= 1 << bit % 6
    return "".join(BASE64[value] for value in values)


def first_level():
    """Return the 3,755 common characters of GB 2312, which are in the order of their syllables."""
    codes = [bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF)]
    return b"".join(codes[:3755]).decode("gb2312")


def homophones():
    """Return the characters by syllable, without tones, and with z for zh and -n for -ng as many people speak."""
    groups = defaultdict(set)
    common = first_level()
    for line in reversed(lines_of("syllables.txt")):
        syllable, first, *others = line.split()
        chars = "".join(others)
        if first != "-":
            start = common.index(first)
            chars += common[start:]
            common = common[:start]
        groups[re.sub("(?<=[zcs])h|(?<=[ei]n)g", "", syllable.replace("v", "u"))].update(chars)
    return ["".join(sorted(groups[syllable])) for syllable in sorted(groups) if len(groups[syllable]) > 1]


def lexicon_text():
    lexicon = {"homophones": homophones(), "english": bloom_filter(english_words())}
    return json.dumps(lexicon, ensure_ascii=False, indent=1) + "\n"


if __name__ == "__main__":
    TARGET.write_text(lexicon_text(), "utf-8")
