"""Follows a label to its value, across a sign, a few words, a line break or the syntax of some language."""

import re
from collections.abc import Iterator

from msgspec import Struct

from daymem.core.patterns import regex
from daymem.core.redact import values
from daymem.core.redact.values import LONGEST_JUDGED, MARK, WORDS, Kind, Label, Link, is_secret

Span = tuple[int, int]


class Value(Struct):
    start: int
    end: int
    quoted: bool


HAN = "\u4e00-\u9fff"
SPACE = r"[ \t\u3000]{0,40}+"
QUOTE = r"\\{0,7}[\"'`]"
ASIDE = r"(?: ?（[^（）\n]{1,30}）| ?\([^()\n\"']{1,30}\))?"
LABEL_END = rf"(?:{QUOTE}\]?|\[\d{{0,4}}\]|[\]?”」】])?\*{{0,2}}{ASIDE}{SPACE}"
SIGN = r"(?::=|=>|->|→|[=!]==?|\?=|:-(?=\S)|[=＝：]|:(?!:|//))"
VERBS = f"是|为|為|係|(?:{WORDS['changes']})(?:成|为|為|回|的是)|[用设設]的是?|用|如下|叫|填"
NO_OTHER_SUBJECT = rf"(?![ 的]?(?:{WORDS['about_in_chinese']})| (?i:{WORDS['about']})\b)"
FEW_WORDS = r"(?: (?:'[^\s']{1,99}'|[\w'@.-]{1,30}+)){1,7}?"
FEW_CHARACTERS = rf"[{HAN}A-Za-z，, ]{{0,14}}?"
LINE_BREAK = rf"(?:{SPACE}(?:\r?\n|\\n)){{1,3}}(?:```\w{{0,12}}\n)?{SPACE}(?:[-*>] )?"
SAYING = rf"(?: (?:is|was|are|be|to|as)\b:?|:(?!//)|[：=]|(?:{VERBS})[了：:]{{0,2}})"


def _after_label(pattern: str) -> re.Pattern[str]:
    return regex(rf"{pattern}(?:\*\*(?= ))?{SPACE}(?:\*\*(?!\*))?", re.ASCII)


ASSIGNED = _after_label(rf"{LABEL_END}(?P<sign>{SIGN})")
SAID_IN_CHINESE = _after_label(rf"{LABEL_END}码?(?:{WORDS['adverbs']}){{0,4}}(?:{VERBS})了?[:：]?")
IN_CHINESE_CHARACTERS = regex(rf"[：:] ?([{HAN}]{{2,6}}\d{{4,6}})(?![!-~{HAN}])")  # 密码：芝麻开门2024
SHORT_NUMBER = regex(r" ?(\d{4,5})(?=$|[\n，。；])")  # 锁屏密码 2580
# Each link, with how firmly it ties a value in quotes and one without. None: such a value does not count.
LINKS = (
    # password: str = "x"
    (r"(?:\??: ?[\w&<>\[\]|?'., ]{1,40}?| [Ss]tring| :?[\w.]{1,20} ?(?=:=)) ?:?= ?", Link.LITERAL, None),
    # name="password" value="x", and the same in YAML or JSON
    (rf"(?:{QUOTE})?,?\s{{1,40}}+(?:{QUOTE})?(?:value|default)(?:{QUOTE})? ?[:=]", Link.LITERAL, Link.STATED),
    # the password is x
    (rf"{LABEL_END}(?:'s|(?<= )(?:is|was))(?: (?:now|still|just|actually|set to))?:?(?= )", Link.LITERAL, Link.STATED),
    # define("PASSWORD", "x"), setPassword("x")
    (rf"(?:{QUOTE}{SPACE},|\()", Link.CODE, None),
    # password = Secret("x"), password = given or "x"
    (rf"{LABEL_END}{SIGN}[^\n\"'`]{{1,60}}?\((?:default ?=)?", Link.LOOSE, None),
    (r"[^\n]{0,80}?(?:\|\||\?\?| or )", Link.LOOSE, None),
    # the password for the router is x, 密码我写在下面了：x
    (rf"{NO_OTHER_SUBJECT}(?:{FEW_WORDS}|{FEW_CHARACTERS})?{SAYING}(?: now| still)?", Link.LOOSE, Link.LOOSE),
    (rf"{NO_OTHER_SUBJECT}{FEW_CHARACTERS}{SAYING}", Link.LOOSE, Link.LOOSE),
    (r"(?:\?|,|\.| -| —) ?(?:[Ii]t's|[Ii]t is|(?<=[-—] ))", Link.LOOSE, Link.LOOSE),
    # | password | x |, password x, 密码x
    (rf"[`*]{{0,2}}{SPACE}\|", Link.LOOSE, Link.LOOSE),
    (r"(?:\*\*|[码】」])?(?:(?=[ \t])|(?<![ -~]))", Link.LOOSE, Link.LOOSE),
)
LINK_PATTERNS = [(_after_label(pattern), quoted, bare) for pattern, quoted, bare in LINKS]
# user and password: root / x
ACCOUNT_BEFORE = regex(r"(?i:账号|帐号|账户|帳號|用户名?|user(?:name)?|login|email) ?(?:[/和与及、&]|and)? ?\Z")
ACCOUNT_AFTER = _after_label(
    r"(?:分别|都)? ?(?:are|is|是|为)?[:：]? ?[\w@.-]{1,40}+(?: ?[/和、，]|:(?! )| and |,? (?=[!-~]))"
)
ON_THE_NEXT_LINE = regex(
    rf"{NO_OTHER_SUBJECT}(?:{LABEL_END}(?:{SIGN}\*{{0,2}}(?: [|>][-+]?)?)?|(?:{FEW_WORDS}|{FEW_CHARACTERS}){SAYING})"
    rf"{LINE_BREAK}",
    re.ASCII,
)
COLUMN_BEFORE = regex(r"\w,\Z")
LINE_START = regex(r"(?:\A|\n)[ \t]*(?:- )?(?:\w+\.)*\Z")
LINE_END = regex(rf"(?:{QUOTE})?[,;.]?{SPACE}(?:$|[\r\n]|\\n|[^ -~])")
ELEMENT = regex(r"""(?:["']|(?: [\w:]{1,20}="[^"\n]{0,40}"){0,3})>\s{0,40}+(?:<!\[CDATA\[)?""")
ELEMENT_TEXT = regex(r"([^<\s]{1,500}?)(?:\]\]>)?\s{0,40}+</")
PHRASE = regex(
    r"[^\n]{0,30}?(?:[:：=是为]| is| are|(?=\s))[\s\"'`“「*]{0,12}"
    r"(?P<words>(?:(?:1[.)] ?)?[a-z]{3,8}(?:[ ,，\n]{1,3}(?:\d\d?[.)] ?)?[a-z]{3,8}\b){11,23})"
    rf"|[{HAN}](?: [{HAN}]){{11,23}})"
)
# No wallet's word list has these, and hardly a sentence of twelve words is without one.
GRAMMAR = regex(r"\b(?:the|and|for|are|was|with|your|which|should|from|not)\b")

OPENING = regex(r"(?:[bruNL@]|u8)?(?P<quote>\"\"\"|'''|\\{0,7}[\"']|[`“‘「『【])")
CLOSING = {"“": "”", "‘": "’", "「": "」", "『": "』", "【": "】"}
LONGEST_QUOTED = 4000
# A value without quotes ends at a space or a quote, at the next setting, or at a tag.
BARE_CHARACTER = r"(?![,;&] ?[A-Za-z_][A-Za-z_ -]{0,30}=|,[a-z_]{2,30}:|&&|\|\||</|<br|\\+[\"'n]|'(?!\w))[!#-_a-~]"
BARE = regex(rf"(?:{BARE_CHARACTER}){{1,{LONGEST_JUDGED}}}", re.ASCII)
REST_OF_BARE = regex(rf"(?:{BARE_CHARACTER})*+", re.ASCII)
GROUPS = regex(rf"(?:{values.IN_GROUPS.pattern})(?![!-+/-~])")
BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
UNIT = regex(r" ?(?:[位个次天秒年条种]|字符|分钟|小时|(?:char|digit|bit|byte|second|token|time|user)[a-z]*\b)")
SENTENCE_GOES_ON = regex(rf" ?(?![吧啊呀哦哈啦了呢嘛]|就行)[{HAN}]| [A-Za-z]")
SETTER = regex(r"(?i:define|put|set\w{0,12}|getenv|environ\.get)\( ?[\"'][\w.]{0,40}\Z")
# Nothing to follow unless something like a value comes soon. This spares most mentions of "key" and "token".
ANY_VALUE = regex(r"[\d\"'`“‘「『【=:：>!@#$%^&是为為係成]|[a-z][A-Z]|[a-z]{16}|(?: [a-z]{4}){4}")
FURTHEST_VALUE = 100
# The reach is counted in words, not characters, so that a mark in place of a long secret does not extend it.
MOST_WORDS = 6
ABOUT_THE_SECRET_ITSELF = regex(NO_OTHER_SUBJECT)
NEXT_WORD = regex(
    r"(?:[^\w\n。!@#$%^&*]|(?<=[\[{,])\n){1,24}+"  # a line break counts only inside a list or a block
    r"(?P<word>[\w!@#$%^&*](?:(?!&\w{1,30}=)[\w!@#$%^&*+./~-]){0,200}+={0,2})",
    re.ASCII,
)


def labelled_secrets(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for label in values.find_labels(text, lowered):
        yield from _secrets_near(text, label)
        if label.end > done and (span := _secret_after(text, label)):
            done = span[1]
            yield span


def _secret_after(text: str, label: Label) -> Span | None:
    if label.kind is Kind.PHRASE:
        phrase = PHRASE.match(text, label.end)
        if phrase and not GRAMMAR.search(phrase["words"]):
            return phrase.span("words")
        return None
    if not ANY_VALUE.search(text, label.end, label.end + FURTHEST_VALUE):
        return None
    is_after_account = label.kind is Kind.PASSWORD and _follows(ACCOUNT_BEFORE, text, label, 14)
    if (is_after_account or label.name.lower().startswith("cred")) and (
        account := ACCOUNT_AFTER.match(text, label.end)
    ):
        may_be_the_password = re.search(r"\d", account[0]) and "@" not in account[0]
        if not may_be_the_password and (span := password_at(text, account.end(), Link.LOOSE)):
            return span
    for value, link in _candidates(text, label):
        if text.startswith(MARK, value.start):
            return None
        if label.vague:
            link = Link.LOOSE
        may_be_the_verb = label.kind is Kind.PIN and link is Link.LOOSE and (label.name == "pin" or label.vague)
        if not may_be_the_verb and (span := _secret_span(text, value, label.kind, link)):  # "pin it to 2024"
            return span
    return None


def password_at(text: str, start: int, link: Link) -> Span | None:
    value = _read_value(text, start)
    return _secret_span(text, value, Kind.PASSWORD, link) if value else None


def _secret_span(text: str, value: Value, kind: Kind, link: Link) -> Span | None:
    written = text[value.start : value.end]
    is_an_amount = written.isdigit() and UNIT.match(text, value.end)
    if is_an_amount or not is_secret(written, kind, link):
        return None
    # Only the start of a long value was read to judge it, which bounds the work for each label.
    if not value.quoted and len(written) == LONGEST_JUDGED and (rest := REST_OF_BARE.match(text, value.end)):
        return value.start, rest.end()
    return value.start, value.end


def _candidates(text: str, label: Label) -> Iterator[tuple[Value, Link]]:
    """Yields what could be the label's value, the most direct reading first."""
    if (link := ASSIGNED.match(text, label.end)) and (value := _read_value(text, link.end())):
        yield value, _firmness_of_sign(text, label, link, value)
    if not text.isascii():  # which spares compiling these, as a range of Chinese characters is slow to compile
        if (link := SAID_IN_CHINESE.match(text, label.end)) and (value := _read_value(text, link.end())):
            yield value, _firmness_of_speech(text, value)
        if label.kind is Kind.PASSWORD and (link := IN_CHINESE_CHARACTERS.match(text, label.end)):
            yield Value(*link.span(1), quoted=True), Link.LITERAL
        if not label.name.isascii() and (link := SHORT_NUMBER.match(text, label.end)):
            yield Value(*link.span(1), quoted=False), Link.STATED
    if (link := ELEMENT.match(text, label.end)) and (inside := ELEMENT_TEXT.match(text, link.end())):
        yield Value(*inside.span(1), quoted=True), Link.LITERAL
    if label.vague and label.kind is Kind.PASSWORD:
        return  # "pass" is mostly a verb
    for pattern, if_quoted, if_bare in LINK_PATTERNS:
        if (link := pattern.match(text, label.end)) and (value := _read_value(text, link.end())):
            is_in_a_call = value.quoted and if_quoted is Link.CODE
            if is_in_a_call and (label.name.startswith("set") or _follows(SETTER, text, label, 60)):
                yield value, Link.LITERAL
            elif value.quoted:
                yield value, if_quoted
            elif if_bare:
                yield value, if_bare
    link = ON_THE_NEXT_LINE.match(text, label.end)
    if link and (value := _read_value(text, link.end())) and LINE_END.match(text, value.end):
        is_first_row_of_table = _follows(COLUMN_BEFORE, text, label, 2) and "," in text[value.start : value.end]
        if not is_first_row_of_table:
            yield value, Link.LOOSE


def _firmness_of_sign(text: str, label: Label, link: re.Match[str], value: Value) -> Link:
    written = text[value.start : value.end]
    if value.quoted:
        is_inline_code = text[value.start - 1] == "`" and values.CODE_OR_PROSE.fullmatch(written)
        return Link.STATED if is_inline_code and label.name.isascii() else Link.LITERAL
    if not label.name.isascii():
        return _firmness_of_speech(text, value)
    is_a_setting = label.name.isupper() or label.name.startswith("-") or text[label.start - 1 : label.start] in ";?&."
    stands_alone = text[value.end : value.end + 1] not in (",", ")") and "(" not in written
    if link[0] == "=" and is_a_setting and stands_alone and "." not in written:
        return Link.LITERAL
    if link["sign"] == ":" and "_" in label.name and label.name.isupper() and written.isalpha():
        return Link.LITERAL  # POSTGRES_PASSWORD: letmein
    is_stated = link["sign"] in ":：" or link[0] == "="
    is_indented = label.start > 0 and text[label.start - 1] != "\n"  # as code is, and an INI file is not
    ends_its_line = text[value.end : value.end + 1] in ("", "\r", "\n")
    is_a_lone_noun = written.isalpha() and written.islower() and not values.STATE.fullmatch(written)
    if is_a_lone_noun and ends_its_line and _follows(LINE_START, text, label, 60) and (is_stated or not is_indented):
        return Link.LITERAL  # label and value are all of their line, as a setting is in a YAML or properties file
    return Link.STATED if is_stated else Link.CODE


def _firmness_of_speech(text: str, value: Value) -> Link:
    """An English word that ends a Chinese clause is the password. One inside it is a term: 密码是admin设的."""
    if value.quoted or (text[value.start : value.end].isalpha() and not SENTENCE_GOES_ON.match(text, value.end)):
        return Link.LITERAL
    return Link.STATED


def _follows(pattern: re.Pattern[str], text: str, label: Label, reach: int) -> bool:
    return bool(pattern.search(text, max(0, label.start - reach), label.start))


def _read_value(text: str, start: int) -> Value | None:
    if opening := OPENING.match(text, start):
        start = opening.end()
        closing = CLOSING.get(opening["quote"], opening["quote"])
        end = text.find(closing, start, start + LONGEST_QUOTED)
        if end > start and text[end - 1] == "\\" and text[end + 1 : end + 2].isalnum():  # an escaped quote in the value
            end = text.find(closing, end + 1, start + LONGEST_QUOTED)
        if end >= 0 and "\n" not in text[start:end]:  # or the text was cut off inside the quotes
            return Value(start, end, quoted=True)
    if groups := GROUPS.match(text, start):
        return Value(*groups.span(), quoted=False)
    if bare := BARE.match(text, start):
        return Value(start, start + len(_without_punctuation(bare[0])), quoted=False)
    return None


def _without_punctuation(value: str) -> str:
    """Strips what ends the sentence, or closes a bracket that was opened before the value."""
    if len(value) == LONGEST_JUDGED or value.endswith("..."):
        return value
    while value:
        last = value[-1]
        closes_outer_bracket = last in BRACKETS and value.count(last) > value.count(BRACKETS[last])
        if value.endswith("**") and not value.endswith("***"):
            value = value[:-2]
        elif last in ".,;:?\\" or closes_outer_bracket:
            value = value[:-1]
        else:
            break
    return value


def _secrets_near(text: str, label: Label) -> Iterator[Span]:
    """Takes a word near a label whatever joins them, if it could hardly be anything but a secret."""
    if label.vague or label.kind in (Kind.PIN, Kind.PHRASE) or not ABOUT_THE_SECRET_ITSELF.match(text, label.end):
        return
    at = label.end
    for _ in range(MOST_WORDS):
        if not (match := NEXT_WORD.match(text, at)):
            return
        word = match["word"].rstrip(".")
        if values.is_unmistakable(word):
            yield match.start("word"), match.start("word") + len(word)
        at = match.end()
