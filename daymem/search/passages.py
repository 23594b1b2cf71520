"""Inside a day: the passage that answers best, and the words to mark in it."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from daymem.search.query import Term, squeeze
from daymem.search.shapes import SearchedDay, SearchedMessage
from daymem.search.tables import Weights
from daymem.search.terms import Analyser

SNIPPET_LENGTH = 160
SNIPPET_LEAD = 30
MOST_MARKS_WEIGHED = 40  # for each place where a snippet could start
WINDOW = 3  # messages: one and its two neighbours
SUPPORT_RANK = 3  # the fourth best window is the best that shares no message with a single peak


class Passage(NamedTuple):
    """A message with what else is searchable about it, or the day's entry (then `message` is None)."""

    text: str
    weight: float
    message: SearchedMessage | None


class Mark(NamedTuple):
    start: int
    end: int


def entry_text(day: SearchedDay) -> str:
    events = [event["text"] for event in day["events"]]
    return "\n".join([day["title"], day["summary"], *events, *day["keywords"], *day["entities"], *day["aliases"]])


def day_passages(day: SearchedDay, weights: Weights) -> list[Passage]:
    """Everything searchable in a day. The writer indexes exactly this."""
    passages = []
    titled = set()
    for message in day["messages"]:
        speaker = message.get("speaker", "")
        title = message.get("title", "")
        parts = [f"{speaker}: {message['text']}" if speaker else message["text"]]
        parts += [image["caption"] for image in message["images"] if image.get("caption")]
        if title and title not in titled and title not in message["text"]:
            parts.append(title)
        titled.add(title)
        weight = 1 if message["role"] == "user" or speaker else weights["assistant"]
        passages.append(Passage("\n".join(parts), weight, message))
    # An offline entry is made of the messages' own words, so it counts only where they are gone.
    entry_weight = 0 if day["by"] == "offline" and passages else 1
    return [*passages, Passage(entry_text(day), entry_weight, None)]


def count_matches(folded: str, terms: list[Term], analyser: Analyser) -> dict[int, int]:
    """How often each term occurs, by its place in `terms`."""
    counts = {
        at: folded.count(term.text) for at, term in enumerate(terms) if term.kind == "run" and term.text in folded
    }
    if any(term.kind != "run" for term in terms):
        words = analyser.spaced_words(folded)
        found = Counter(term for word in words for term in analyser.word_terms(word))
        stems = [analyser.word_terms(word)[0] for word in words if word not in analyser.stop_words]
        found.update(map(" ".join, pairwise(stems)))
        for at, term in enumerate(terms):
            if term.kind == "prefix":
                found[term.text] = sum(stem.startswith(term.text) for stem in stems)
            if term.kind != "run" and found[term.text]:
                counts[at] = found[term.text]
    return counts


def saturate(count: float, relative_length: float, k1: float, b: float) -> float:
    """BM25's share of a term's weight that a text earns."""
    return count / (count + k1 * (1 - b + b * relative_length))


def best_passage(
    day: SearchedDay, terms: list[Term], phrases: list[str], mean_length: float, analyser: Analyser, weights: Weights
) -> tuple[float, Passage | None]:
    """Score each message together with its two neighbours. None if the day lacks a quoted phrase."""
    passages = day_passages(day, weights)
    texts = [analyser.fold(passage.text) for passage in passages]
    squeezed = [squeeze(text) for text in texts] if phrases else []
    if not all(any(phrase in text for text in squeezed) for phrase in phrases):
        return 0, None
    counts = [count_matches(text, terms, analyser) for text in texts]
    priors = message_priors(passages, texts, terms, analyser, weights)
    scores: dict[int, float] = {}  # by place in `passages`
    for at in range(len(passages)):
        if counts[at] and passages[at].weight and (not phrases or any(phrase in squeezed[at] for phrase in phrases)):
            scores[at] = priors[at] * window_score(passages, texts, counts, at, terms, mean_length, weights)
    entry = passages[-1]
    if not scores:
        return 0, entry
    best_first = sorted(scores, key=lambda at: -scores[at])
    support = scores[best_first[SUPPORT_RANK]] if len(best_first) > SUPPORT_RANK else 0
    shown = next((passages[at] for at in best_first if passages[at].message), entry)
    return scores[best_first[0]] + weights["support"] * support, shown


def window_score(
    passages: list[Passage],
    texts: list[str],
    counts: list[dict[int, int]],
    centre: int,
    terms: list[Term],
    mean_length: float,
    weights: Weights,
) -> float:
    totals: dict[int, float] = {}
    length = 0
    middle = passages[centre].message
    for at in range(max(0, centre - 1), min(len(passages), centre + 2)):
        other = passages[at].message
        if at == centre or (middle and other and other["session"] == middle["session"]):
            length += len(texts[at])
            share = passages[at].weight * (1 if at == centre else weights["neighbour"])
            for index, count in counts[at].items():
                totals[index] = totals.get(index, 0) + share * count
    score = 0.0
    relative = length / (WINDOW * mean_length)
    for index in sorted(totals):
        score += terms[index].weight * saturate(totals[index], relative, weights["passageK1"], weights["passageB"])
    return score


def message_priors(
    passages: list[Passage], texts: list[str], terms: list[Term], analyser: Analyser, weights: Weights
) -> list[float]:
    """Favour the person's own words, the speaker whom the question names, and statements of what happened."""
    speakers = [passage.message.get("speaker", "") if passage.message else "" for passage in passages]
    strong = [term for term in terms if term.strong]
    named = {name for name in set(speakers) if name and count_matches(analyser.fold(name), strong, analyser)}
    priors = []
    for passage, text, speaker in zip(passages, texts, speakers, strict=True):
        prior = 1.0
        if analyser.has_any(text, analyser.words["tellingWords"]):
            prior *= 1 + weights["telling"]
        if analyser.has_any(text, analyser.words["firstPersonWords"]):
            prior *= 1 + weights["firstPerson"]
        if text.endswith("?"):
            prior *= weights["question"]
        if named and speaker not in named:
            prior *= weights["otherSpeaker"]
        if passage.weight != 1:
            prior *= weights["assistantPassage"]
        priors.append(prior)
    return priors


def find_marks(text: str, terms: list[Term], analyser: Analyser) -> list[Mark]:
    """Where the strong terms stand in the text as it was written, merged where they touch."""
    forms = {char: analyser.fold(char) for char in set(text)}
    folded = "".join(forms[char] for char in text)
    origin = [at for at, char in enumerate(text) for _ in forms[char]]  # each folded character's place in `text`
    spans = []
    for term in terms:
        if not term.strong or term.kind != "run":
            continue
        at = folded.find(term.text)
        while at >= 0:
            spans.append((at, at + len(term.text)))
            at = folded.find(term.text, at + 1)
    wanted = [term for term in terms if term.strong and term.kind != "run"]
    if wanted:
        spaced = analyser.run.sub(lambda run: " " * len(run[0]), folded)
        for word in analyser.word.finditer(spaced):
            if count_matches(word[0], wanted, analyser):
                spans.append(word.span())
    marks: list[Mark] = []
    for start, end in sorted((origin[start], origin[end - 1] + 1) for start, end in spans):
        if marks and start <= marks[-1].end:
            marks[-1] = Mark(marks[-1].start, max(end, marks[-1].end))
        else:
            marks.append(Mark(start, end))
    return marks


def make_snippet(text: str, terms: list[Term], analyser: Analyser) -> list[tuple[str, bool]]:
    """The stretch with the most different matches, as pieces that are marked or not."""
    text = squeeze(text)
    marks = find_marks(text, terms, analyser)

    def worth(at: int) -> int:
        reach = marks[at].start + SNIPPET_LENGTH - SNIPPET_LEAD
        different = {text[start:end] for start, end in marks[at : at + MOST_MARKS_WEIGHED] if end <= reach}
        return sum(map(len, different))

    first = marks[max(range(len(marks)), key=worth)].start if marks else 0
    start = max(0, min(first - SNIPPET_LEAD, len(text) - SNIPPET_LENGTH))
    if start and " " in text[start:first]:
        start = text.index(" ", start) + 1
    end = min(len(text), start + SNIPPET_LENGTH)
    pieces = [("…", False)] if start else []
    at = start
    for mark in marks:
        if mark.end > start and mark.start < end:
            left = max(at, mark.start)
            right = min(mark.end, end)
            pieces += [(text[at:left], False), (text[left:right], True)]
            at = right
    pieces.append((text[at:end], False))
    if end < len(text):
        pieces.append(("…", False))
    return [(piece, marked) for piece, marked in pieces if piece]


def message_url(day: str, message: SearchedMessage | None) -> str:
    """Relative to the site. A long day has several pages, and its messages know theirs."""
    if message is None:
        return f"days/{day}.html"
    page = f"-{message['page']}" if "page" in message else ""
    return f"days/{day}{page}.html#m-{message['id']}"
