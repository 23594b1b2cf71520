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
SUPPORT_RANK = 3  # the fourth best window is the best that shares no message with a single peak


class Passage(NamedTuple):
    """A message with what else is searchable about it, or the day's entry (then `message` is None)."""

    text: str
    weight: float
    message: SearchedMessage | None


def entry_text(day: SearchedDay) -> str:
    events = [event["text"] for event in day["events"]]
    return "\n".join([day["title"], day["summary"], *events, *day["keywords"], *day["entities"], *day["aliases"]])


def day_passages(day: SearchedDay, weights: Weights) -> list[Passage]:
    """Everything searchable in a day. The writer indexes exactly this."""
    passages, titled = [], set()
    for message in day["messages"]:
        speaker, title = message.get("speaker", ""), message.get("title", "")
        parts = [f"{speaker}: {message['text']}" if speaker else message["text"]]
        parts += [image["caption"] for image in message["images"] if image.get("caption")]
        if title and title not in titled and title not in message["text"]:
            parts.append(title)
        titled.add(title)
        weight = 1 if message["role"] == "user" or speaker else weights["assistant"]
        passages.append(Passage("\n".join(parts), weight, message))
    # An offline entry is made of the messages' own words, so it counts only where they are gone.
    return [*passages, Passage(entry_text(day), 0 if day["by"] == "offline" and passages else 1, None)]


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
    scored = []
    for at in range(len(passages)):
        if counts[at] and passages[at].weight and (not phrases or any(phrase in squeezed[at] for phrase in phrases)):
            scored.append((priors[at] * window_score(passages, texts, counts, at, terms, mean_length, weights), at))
    scored.sort(key=lambda item: (-item[0], item[1]))
    if not scored:
        return 0, passages[-1]
    support = scored[SUPPORT_RANK][0] if len(scored) > SUPPORT_RANK else 0
    shown = next((passages[at] for _, at in scored if passages[at].message), passages[-1])
    return scored[0][0] + weights["support"] * support, shown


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
    length, middle = 0, passages[centre].message
    for at in range(max(0, centre - 1), min(len(passages), centre + 2)):
        other = passages[at].message
        if at == centre or (middle and other and other["session"] == middle["session"]):
            length += len(texts[at])
            share = passages[at].weight * (1 if at == centre else weights["neighbour"])
            for index, count in counts[at].items():
                totals[index] = totals.get(index, 0) + share * count
    score, relative = 0.0, length / (3 * mean_length)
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
    return [
        (1 + weights["telling"] * analyser.has_any(text, analyser.words["tellingWords"]))
        * (1 + weights["firstPerson"] * analyser.has_any(text, analyser.words["firstPersonWords"]))
        * (weights["question"] if text.endswith("?") else 1)
        * (weights["otherSpeaker"] if named and speaker not in named else 1)
        * (1 if passage.weight == 1 else weights["assistantPassage"])
        for passage, text, speaker in zip(passages, texts, speakers, strict=True)
    ]


def find_marks(text: str, terms: list[Term], analyser: Analyser) -> list[tuple[int, int]]:
    """Where the strong terms stand in the text as it was written, merged where they touch."""
    forms = {char: analyser.fold(char) for char in set(text)}
    folded = "".join(forms[char] for char in text)
    origin = [at for at, char in enumerate(text) for _ in forms[char]]
    spans = []
    for term in terms:
        at = folded.find(term.text) if term.strong and term.kind == "run" else -1
        while at >= 0:
            spans.append((at, at + len(term.text)))
            at = folded.find(term.text, at + 1)
    wanted = [term for term in terms if term.strong and term.kind != "run"]
    for word in analyser.word.finditer(analyser.run.sub(lambda run: " " * len(run[0]), folded)) if wanted else ():
        if count_matches(word[0], wanted, analyser):
            spans.append(word.span())
    marks: list[tuple[int, int]] = []
    for start, end in sorted((origin[start], origin[end - 1] + 1) for start, end in spans):
        if marks and start <= marks[-1][1]:
            marks[-1] = (marks[-1][0], max(end, marks[-1][1]))
        else:
            marks.append((start, end))
    return marks


def make_snippet(text: str, terms: list[Term], analyser: Analyser) -> list[tuple[str, bool]]:
    """The stretch with the most different matches, as pieces that are marked or not."""
    text = squeeze(text)
    marks = find_marks(text, terms, analyser)

    def worth(at: int) -> int:
        reach = marks[at][0] + SNIPPET_LENGTH - SNIPPET_LEAD
        return sum(map(len, {text[start:end] for start, end in marks[at : at + 40] if end <= reach}))

    first = marks[max(range(len(marks)), key=worth)][0] if marks else 0
    start = max(0, min(first - SNIPPET_LEAD, len(text) - SNIPPET_LENGTH))
    if start and " " in text[start:first]:
        start = text.index(" ", start) + 1
    end, at = min(len(text), start + SNIPPET_LENGTH), start
    pieces = [("…" if start else "", False)]
    for left, right in marks:
        if right > start and left < end:
            pieces += [(text[at : max(at, left)], False), (text[max(at, left) : min(right, end)], True)]
            at = min(right, end)
    pieces += [(text[at:end], False), ("…" if end < len(text) else "", False)]
    return [piece for piece in pieces if piece[0]]


def message_url(day: str, message: SearchedMessage | None) -> str:
    """Relative to the site. A long day has several pages, and its messages know theirs."""
    if message is None:
        return f"days/{day}.html"
    page = f"-{message['page']}" if "page" in message else ""
    return f"days/{day}{page}.html#m-{message['id']}"
