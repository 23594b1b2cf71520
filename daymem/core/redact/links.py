"""Follows a label to its value, across a sign, a few words, a line break or the syntax of some language."""

import re
from collections.abc import Iterator

from msgspec import Struct

from daymem.core.patterns import regex
from daymem.core.redact.labels import ABOUT, Kind, Label
from daymem.core.redact.values import IN_GROUPS, LONGEST_JUDGED, MARK, Link, is_a_lone_noun, is_code_or_prose, is_secret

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
ADVERBS = (
    "我|你|他|她|们|已经?|还|就|也|都|仍然?|依然|现在|目前|暂时|默认"
    "|应该|好像|可能|大概|其实|一直|统一|一律|分别|先|被|给"
)
CHANGES = "改|换|換|设|設|设置|设定|重置|修改|更新|变"
VERBS = f"是|为|為|係|(?:{CHANGES})(?:成|为|為|回|的是)|[用设設]的是?|用|如下|叫|填"
ABOUT_IN_CHINESE = (
    "长度|时间|接口|页面|字段|文件|路径|算法|规则|策略|格式|类型|变量|函数|强度|哈希|提交|分支|模块|[学框桶数]"
)
NO_OTHER_SUBJECT = rf"(?![ 的]?(?:{ABOUT_IN_CHINESE})| (?i:{ABOUT})\b)"
FEW_WORDS = r"(?: (?:'[^\s']{1,99}'|[\w'@.-]{1,30}+)){1,7}?"
FEW_CHARACTERS = rf"[{HAN}A-Za-z，, ]{{0,14}}?"
LINE_BREAK = rf"(?:{SPACE}(?:\r?\n|\\n)){{1,3}}(?:```\w{{0,12}}\n)?{SPACE}(?:[-*>] )?"
SAYING = rf"(?: (?:is|was|are|be|to|as)\b:?|:(?!//)|[：=]|(?:{VERBS})[了：:]{{0,2}})"


def _after_label(pattern: str) -> re.Pattern[str]:
    return regex(rf"{pattern}(?:\*\*(?= ))?{SPACE}(?:\*\*(?!\*))?", re.ASCII)


ASSIGNED = _after_label(rf"{LABEL_END}(?P<sign>{SIGN})")
SAID_IN_CHINESE = _after_label(rf"{LABEL_END}码?(?:{ADVERBS}){{0,4}}(?:{VERBS})了?[:：]?")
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
GROUPS = regex(rf"(?:{IN_GROUPS.pattern})(?![!-+/-~])")
BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
UNIT = regex(r" ?(?:[位个次天秒年条种]|字符|分钟|小时|(?:char|digit|bit|byte|second|token|time|user)[a-z]*\b)")
SENTENCE_GOES_ON = regex(rf" ?(?![吧啊呀哦哈啦了呢嘛]|就行)[{HAN}]| [A-Za-z]")
SETTER = regex(r"(?i:define|put|set\w{0,12}|getenv|environ\.get)\( ?[\"'][\w.]{0,40}\Z")
# Nothing to follow unless something like a value comes soon. This spares most mentions of "key" and "token".
ANY_VALUE = regex(r"[\d\"'`“‘「『【=:：>!@#$%^&是为為係成]|[a-z][A-Z]|[a-z]{16}|(?: [a-z]{4}){4}")
FURTHEST_VALUE = 100


def labelled_secrets(text: str, labels: list[Label]) -> Iterator[Span]:
    done = 0
    for label in labels:
        if label.end <= done:
            continue
        if span := _secret_after(text, label):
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
    if span := _password_after_account(text, label):
        return span
    for value, link in _candidates(text, label):
        if text.startswith(MARK, value.start):
            return None
        if label.vague:
            link = Link.LOOSE
        may_be_the_verb = label.name == "pin" or label.vague  # "pin it to 2024"
        if label.kind is Kind.PIN and link is Link.LOOSE and may_be_the_verb:
            continue
        if _holds_secret(text, value, label.kind, link):
            return _whole_span(text, value)
    return None


def _password_after_account(text: str, label: Label) -> Span | None:
    names_both = label.name.lower().startswith("cred") or (
        label.kind is Kind.PASSWORD and ACCOUNT_BEFORE.search(text, max(0, label.start - 14), label.start)
    )
    if not names_both or not (account := ACCOUNT_AFTER.match(text, label.end)):
        return None
    if re.search(r"\d", account[0]) and "@" not in account[0]:
        return None  # what looks like the account may be the password itself
    return password_at(text, account.end(), Link.LOOSE)


def password_at(text: str, start: int, link: Link) -> Span | None:
    """Returns the span of the value that starts here, if it is a password."""
    value = _read_value(text, start)
    if value and _holds_secret(text, value, Kind.PASSWORD, link):
        return _whole_span(text, value)
    return None


def _holds_secret(text: str, value: Value, kind: Kind, link: Link) -> bool:
    written = text[value.start : value.end]
    is_an_amount = written.isdigit() and UNIT.match(text, value.end)
    return not is_an_amount and is_secret(written, kind, link)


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
            if value.quoted and if_quoted is Link.CODE and _is_being_set(text, label):
                yield value, Link.LITERAL
            elif value.quoted:
                yield value, if_quoted
            elif if_bare:
                yield value, if_bare
    link = ON_THE_NEXT_LINE.match(text, label.end)
    if link and (value := _read_value(text, link.end())) and LINE_END.match(text, value.end):
        is_a_heading = COLUMN_BEFORE.search(text, max(0, label.start - 2), label.start)
        if not (is_a_heading and "," in text[value.start : value.end]):  # or the value is a table's first row
            yield value, Link.LOOSE


def _firmness_of_sign(text: str, label: Label, link: re.Match[str], value: Value) -> Link:
    written = text[value.start : value.end]
    if value.quoted:
        is_inline_code = text[value.start - 1] == "`" and is_code_or_prose(written)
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
    if is_a_lone_noun(written) and _fills_its_line(text, label, value) and (is_stated or not is_indented):
        return Link.LITERAL
    return Link.STATED if is_stated else Link.CODE


def _fills_its_line(text: str, label: Label, value: Value) -> bool:
    """Tells whether label and value are all of their line, as a setting is in a YAML or properties file."""
    ends_it = text[value.end : value.end + 1] in ("", "\r", "\n")
    return ends_it and LINE_START.search(text, max(0, label.start - 60), label.start) is not None


def _firmness_of_speech(text: str, value: Value) -> Link:
    """An English word that ends a Chinese clause is the password. One inside it is a term: 密码是admin设的."""
    if value.quoted:
        return Link.LITERAL
    if text[value.start : value.end].isalpha() and not SENTENCE_GOES_ON.match(text, value.end):
        return Link.LITERAL
    return Link.STATED


def _is_being_set(text: str, label: Label) -> bool:
    return label.name.startswith("set") or SETTER.search(text, max(0, label.start - 60), label.start) is not None


def _read_value(text: str, start: int) -> Value | None:
    if opening := OPENING.match(text, start):
        end = _closing_quote(text, opening.end(), opening["quote"])
        if end is not None:
            return Value(opening.end(), end, quoted=True)
        start = opening.end()  # the text was cut off inside the quotes
    if groups := GROUPS.match(text, start):
        return Value(*groups.span(), quoted=False)
    bare = BARE.match(text, start)
    if not bare:
        return None
    return Value(start, start + len(_without_punctuation(bare[0])), quoted=False)


def _closing_quote(text: str, start: int, opening: str) -> int | None:
    closing = CLOSING.get(opening, opening)
    end = text.find(closing, start, start + LONGEST_QUOTED)
    if end > start and text[end - 1] == "\\" and text[end + 1 : end + 2].isalnum():  # an escaped quote in the value
        end = text.find(closing, end + 1, start + LONGEST_QUOTED)
    if end < 0 or "\n" in text[start:end]:
        return None
    return end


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


def _whole_span(text: str, value: Value) -> Span:
    """Extends a long value to its end. Only its start was read to judge it, which bounds the work for each label."""
    is_cut = not value.quoted and value.end - value.start == LONGEST_JUDGED
    if is_cut and (rest := REST_OF_BARE.match(text, value.end)):
        return value.start, rest.end()
    return value.start, value.end
