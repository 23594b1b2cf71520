"""Patterns for what a sentence does (tell, ask, feel, resolve), and for the words that a title can do without."""

import re
from itertools import takewhile

from daymem.core.patterns import regex
from daymem.core.text import is_chinese
from daymem.distill.offline.sentences import EDGE_MARKS, split_clauses

IRREGULAR_PAST = (
    "went|got|took|made|met|bought|found|ran|won|lost|saw|had|gave|left|quit|sold|broke|began|built|wrote|spent|sent"
    "|paid|flew|drove|fell|did|set|put|threw|taught|came|became|brought|hurt"
)
# It tells of something that has happened.
HAPPENED = regex(
    r"今天|今早|今晚|昨|刚|上午|下午|决定|终于|完成|确定|定了|收到|发现|报错|修好|原因是|改成|上线|报名|买了|去了"
    r"|\b(?:today|yesterday|finally|recently|ago|last \w+|this (?:week|morning)"
    rf"|(?:i|we)(?:['’]ve)? (?:just |also )?(?:\w{{3,}}ed|{IRREGULAR_PAST}))\b|^just\b",
    re.IGNORECASE,
)
# It speaks to the assistant, or of its answer.
ABOUT_THE_CHAT = regex(
    r"[你您]|这[个些](?:建议|主意|思路|方法|办法|框架|意思)|完全正确|有启发|个问题，|\byour?\b|\bthanks?\b",
    re.IGNORECASE,
)
FEELING = regex(
    r"心里|心情|感觉|觉得|感触|感慨|没底|踏实|开心|高兴|兴奋|激动|成就感|拿不准|有点|挺|说实话|大事|件事|真是|充实|的一天|……"
    r"|\b(?:feel\w*|felt|love|glad|happy|excit\w+|amazing|awesome|great|cool|fun|proud|grateful|thankful|inspir\w+"
    r"|rewarding|wild|tough|news|pic|picture|photo)\b",
    re.IGNORECASE,
)
# The speaker has decided or solved something.
RESOLVED = regex(
    r"决定|打算|我(?:这?就|会|先|准备)|就(?:按|这么|选|用)|(?:明天|今晚|周末|下周|回头)[就先我]|解决了|搞定|修好了"
    r"|\b(?:(?:i|we)(?:['’]ll| will| decided| plan to)|(?:i['’]m|we['’]re) (?:going to|gonna)|that (?:fixed|worked))\b",
    re.IGNORECASE,
)
ASKING = regex(
    r"[?？]|[吗呢]\W*$|帮我|请你|请问|请教|麻烦你|[跟和给向]你|听听|问问|你(?:能|有|觉得|看|说)|想(?:知道|问|聊)"
    r"|^\s*(?:请(?![了假客])|给我(?:写|列|推荐|讲)|告诉我|(?:怎么|如何)"
    r"|(?:please|let me know|let['’]s|(?:can|could|would|will) you|(?:help|tell|give|show) me|check (?:out|this)"
    r"|take a look|look at|explain|write|draft|translate|summari[sz]e|suggest|recommend|make me)\b)",
    re.IGNORECASE,
)
CHINESE_TIME = "(?:今天|昨天|今早|今晚|昨晚|早上|上午|中午|下午|傍晚|晚上|刚刚|刚才|最近|现在|这两天|这几天)(?![的是])"
CHINESE_LEAD_IN = (
    "你好|您好|请问|请你?(?=帮)|麻烦你?(?=帮)|你?能不能|你?(?:可以|能)(?=帮)|帮我(?:看看|看一?下)?|我这边|我们(?![家的俩])"
    "|我?想?[跟和]你(?:聊聊|聊一下|说说|分享|探讨|确认)(?:一下)?|我(?![家妈爸父母的姐哥妹弟儿女老朋同们爷奶孙外闺婆])"
    "|刚(?![好性需])|正在|正(?=[和跟])|就是|其实|另外|还有|然后|但是?|不过|所以|而且|因为|虽然|特别是|尤其是|比如说?|包括|首先|已经|终于"
    "|想(?![法到起象念])|又|还(?![款贷书有是钱])|也(?!许)"
)
ENGLISH_LEAD_IN = (
    r"(?:(?:and|but|also|please|fyi|btw|anyway|oh|well|yeah|can you|could you|help me|just|recently|actually|lately"
    r"|finally|even|guess|so(?! (?:much|many|far))|wanted to (?:let you know|tell you)(?: that)?"
    r"|in the meantime|on top of that|speaking of which|right now"
    r"|since (?:we|our|the) (?:last \w+|\w+ last|spoke|talked)"
    r"|(?:today|yesterday|last \w+|this (?:week|morning|weekend))(?! (?:is|was|has)\b)"
    r"|(?:i|we)(?:['’]ve| have)(?= (?:been|just|\w+ed)\b)|been(?= \w+ing)|(?:i['’]m|i am|we['’]re|we are)(?= \w+ing)"
    r"|(?:i|we)(?! (?:am|are|was|were|have|do|can|will|would|and)\b))(?:[, ]+|$))"
)
LEAD_IN = regex(f"^(?:{CHINESE_TIME}|{CHINESE_LEAD_IN}|{ENGLISH_LEAD_IN})+", re.IGNORECASE)
PADDING = regex(
    r"（[^（）]*）| \([^()]*\)|(?<=[了完到])一[个份篇些](?![月多半人]|小时|星期|礼拜|钟头|[上下晚通周季])(?=\w{2})"
    r"|(?:初步|系统性?|深入|详细|认真|仔细)地| since (?:we|our) (?:last \w+|spoke|talked)$"
    r"|(?<!from)(?<!for)(?<!since)(?<!of)(?<!until)(?<!than)(?<!about)"
    r" (?:today|yesterday|recently|lately|last (?:week|weekend|month|night|\w+day))\W*$"
)
# Where an English clause can end although no comma says so.
UNMARKED_CLAUSE_END = regex(
    r"(?<= )(?=(?:and|so) (?:it|i|we|they|he|she|now)\b|(?:but|because|although)\b(?<!thing but))", re.IGNORECASE
)
# "My sister and I" is one subject, so no clause ends at its "and".
COMPANION = regex(r"(?:(?:my|our|the|a|some) (?:[\w-]+ ){0,2})?[\w-]+", re.IGNORECASE)
PLURAL_VERB = regex(r"and I (?:are|were|both)\b", re.IGNORECASE)
# A clause that depends on another: it points back, gives an example, or leaves the reader waiting.
DEPENDENT = regex(
    r"^(?:[这那它他她是到]|再到|[都也]是|作为|为了|如果|要是|对于|关于|其中|结果|顺便|以及|或者|并且?|[核主][心要]是|虽然|比如|包括|特别是|尤其)"
    r"|^(?:里面|感觉|从[^，]*到[^，了]*$)|期间$"
    r"|^(?:觉得)?对[^，]*(?:这个|这些|这种)\w{2}$|因为[^，]*$|(?:的时候|[时后前中里上]|的话|之余|[是说]|一看\w{0,2})$"
    r"|^(?:it|that|this|they|these|those|he|she|there|here|which|where|while|because|although|if|when|as|after|since|with"
    r"|like|especially|or|one)\b",
    re.IGNORECASE,
)
# It says where the person has just been, and the subject is yet to come.
SCENE = regex(r"(?:[回出]来|到家|完\w?(?:[饭天会]|电话|视频|晚餐|午餐)|[聊谈]完|结束了?|来(?:微信|电话|消息)了)$")
PAST_ACTION = regex(
    rf"^(?:(?:my|our) (?:\w+ ){{1,2}})?(?!loved|liked|wanted|used|hoped)(?:[a-z]+[^\We]ed|{IRREGULAR_PAST})\b",
    re.IGNORECASE,
)
ONGOING_ACTION = regex(r"(?:\w{2,}(?<!th)ing|(?:i|we)(?:['’]\w+)?|(?:my|our|\w+ and i)) ", re.IGNORECASE)
# What a person would put first in a diary, however briefly it was told.
LIFE_EVENT = regex(
    r"\b(?:adopted|passed away|died|lost (?:a|my|our)|sa(?:y|id) goodbye|promot(?:ed|ion)|got (?:engaged|married)"
    r"|graduated|moved (?:to|in)|new (?:job|house|home|baby)|pregnant|gave birth|broke up|laid off|diagnosed"
    r"|accident|injur\w+|won(?!['’]))\b",
    re.IGNORECASE,
)
JUST_NOW = regex(
    r"\b(?:recently|yesterday|today|(?:days|weeks) ago|(?:last|this) (?:week\w*|month|night|\w+day)|i just \w+ed)\b",
    re.IGNORECASE,
)
# An answer to the other's news, and no news itself.
REACTION = regex(
    r"\b(?:sorry|should|recommend|agree|bet|hope|wish|remind\w*|can['’]t wait|sounds?|i['’]m (?:sure|glad|down))\b",
    re.IGNORECASE,
)
LONG_AGO = regex(
    r"小时候|年前|以前|\b(?:years? ago|last (?:year|summer|winter)|as a (?:kid|child)|when i was|used to)\b",
    re.IGNORECASE,
)
REMARK = regex(r"\b(?:is|are|can|been a|them|it|a lot|lots|kinds of)\b|['’]s (?:a|so|been|happened)\b", re.IGNORECASE)
# It names its subject by a word that only the sentences before it explain.
POINTS_BACK = regex(
    r"\b(?:it|them|they|him|he|she|their|there|those)\b|^\w+ (?:her|his|that|this as)\b|\b(?:her|this|that|one)$",
    re.IGNORECASE,
)
# The speaker tells of their own life, and does not remark on the other's or on life at large.
OWN_NEWS = regex(r"\b(?:i|my|we|our)\b|^(?:just|been)\b", re.IGNORECASE)
PAIRS = {"《": "》", "“": "”", "「": "」", "（": "）", "(": ")"}
SHORTEST_CHINESE_STATEMENT, SHORTEST_ENGLISH_STATEMENT = 5, 20  # characters


def statement_part(sentence: str) -> str:
    """Return what a sentence states before it turns to asking or ordering. Empty if it does nothing else."""
    if not ASKING.search(sentence):
        return sentence
    clauses = list(takewhile(lambda clause: not ASKING.search(clause), split_clauses(sentence)))
    while clauses and DEPENDENT.search(clauses[-1].strip(EDGE_MARKS)):  # it leads up to the question
        clauses.pop()
    statement = "".join(clauses).rstrip(EDGE_MARKS)
    shortest = SHORTEST_CHINESE_STATEMENT if is_chinese(statement) else SHORTEST_ENGLISH_STATEMENT
    return statement if len(statement) >= shortest else ""


def split_phrases(sentence: str) -> list[str]:
    """Split into clauses that can each end a title. A comma inside quotation marks or brackets ends none."""
    phrases: list[str] = []
    for clause in split_clauses(sentence):
        for phrase in UNMARKED_CLAUSE_END.split(clause):
            if phrases and (_has_open_bracket(phrases[-1]) or _is_one_subject(phrases[-1], phrase)):
                phrases[-1] += phrase
            elif phrase:
                phrases.append(phrase)
    return phrases


def _is_one_subject(before: str, after: str) -> bool:
    if not after.lower().startswith("and i ") or before.endswith(", "):
        return False
    subject = trim(before)
    is_companion = COMPANION.fullmatch(subject) and not PAST_ACTION.match(subject)
    return bool(is_companion or PLURAL_VERB.match(after))


def _has_open_bracket(text: str) -> bool:
    unclosed = any(text.count(opening) > text.count(closing) for opening, closing in PAIRS.items())
    return unclosed or text.count("‘") > text.count("’") or text.count('"') % 2 == 1


def trim(phrase: str) -> str:
    """Return the phrase without its lead-in and padding."""
    return PADDING.sub("", LEAD_IN.sub("", phrase.strip()).strip(EDGE_MARKS)).strip(EDGE_MARKS)
