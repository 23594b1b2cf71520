"""A search's hits as an agent reads them. The best are long enough to answer from, and the rest to choose from."""

from daymem.agent.window import HIT
from daymem.core.patterns import regex
from daymem.core.text import count_han, one_line, within
from daymem.diary.hit_context import Context, HitContexts, context_lines
from daymem.diary.reading import Record, is_action
from daymem.diary.results import Hit, Passage, near_label
from daymem.diary.task_facts import TaskFacts, named_task_lines
from daymem.search.phrases import readable
from daymem.search.snippets import HEADING_MARK
from daymem.search.terms import squeeze

EXCERPTS = (700, 400)  # characters, for the best passages. The others have their snippet
DAYS_IN_FULL = 1  # with each conversation that matches. Of a later day only the best is quoted
DAYS_WITH_OTHERS = 2  # that at least name their other conversations
TITLE, SHORTEST_REPLY, NEXT_REQUEST = 70, 150, 140
TIMELINE_LEAD = 15  # characters before the first match
ANCHOR = 20  # characters from the first match on, by which a snippet is found in its message
COMMIT = regex(r"([0-9a-f]{7})[0-9a-f]* ")
SPEAKERS = {"user": "User", "assistant": "Agent", "tool": "Output"}


class HitWriter:
    """Writes the hits of one answer, and tells of each task only once."""

    def __init__(self, contexts: HitContexts, named: list[TaskFacts]) -> None:
        self._contexts = contexts
        self._named = named
        self._told = {facts["id"] for facts in named}
        self._excerpts = iter(EXCERPTS[len(named) :])

    def named_lines(self) -> list[str]:
        lines = []
        for facts in self._named:
            lines += [*named_task_lines(facts), ""]
        return lines

    def hit_lines(self, hits: list[Hit]) -> list[str]:
        lines = []
        for rank, hit in enumerate(hits):
            if hit.near and rank >= DAYS_WITH_OTHERS and not all(better.near for better in hits[:rank]):
                lines.append(_pointer(hit))
                continue
            passages = _each_commit_once(hit.passages)
            quoted = passages if rank < DAYS_IN_FULL else passages[:1]
            for passage in quoted:
                lines += self._passage_lines(hit, passage)
            if rank < DAYS_WITH_OTHERS:
                for passage in passages[len(quoted) :]:
                    lines.append(f"  Also in: {one_line(passage.conversation, TITLE // 2)}{_citation(passage, None)}")
            if not hit.passages:
                lines.append(f"{hit.date} {one_line(hit.title, TITLE)}{near_label(hit)}")
        return lines

    def _passage_lines(self, hit: Hit, passage: Passage) -> list[str]:
        context = self._contexts.of(str(hit.date), passage)
        length = next(self._excerpts, 0)
        title = one_line(passage.conversation or hit.title, TITLE if length else 2 * TITLE // 3)
        if passage.project:
            title += f" [{passage.project}]"
        title += near_label(hit)
        record, excerpt = context.record, _excerpt(passage, context, length)
        lines = [f"{_label(record)}{_citation(passage, record)}: {excerpt}"]
        # A short request is explained by the reply, and a short remark or an edit by the request.
        room = length - len(excerpt)
        has_room = room >= SHORTEST_REPLY and not context.retry
        if record and has_room and (other := self._contexts.other_side(str(hit.date), record)):
            label = "The user had said" if other["role"] == "user" else "Reply"
            lines.append(f"{label}: {within(_as_in_snippets(other['text'][: 2 * room]), room // 3)}")
        if record and context.task and length and (request := self._contexts.next_request(str(hit.date), record)):
            lines.append(f"The user said next: {one_line(request['text'], NEXT_REQUEST)}")
        task_id = context.task["id"] if context.task else ""
        lines += context_lines(context, is_brief=not length, is_task_repeated=task_id in self._told)
        self._told.add(task_id)
        return [f"{hit.date} {title}", *(f"  {line}" for line in lines)]


def _pointer(hit: Hit) -> str:
    """A near match far down, below a real one, is seldom the answer. So it is only named."""
    citation = _citation(hit.passages[0], None) if hit.passages else ""
    return f"{hit.date} {one_line(hit.conversation or hit.title, TITLE)}{near_label(hit)}{citation}"


def _each_commit_once(passages: tuple[Passage, ...]) -> list[Passage]:
    """A commit is found both in the log and in git, with more or fewer digits of its hash."""
    kept: dict[str, Passage] = {}
    for passage in passages:
        commit = COMMIT.match(passage.snippet) if passage.action else None
        kept.setdefault(commit[1] if commit else passage.session + passage.project, passage)
    return list(kept.values())


def _label(record: Record | None) -> str:
    if not record:
        return "Passage"
    if not is_action(record):
        return "Passage" if "speaker" in record else SPEAKERS[record["role"]]
    return record["kind"].capitalize() if record["ok"] else f"Failed {record['kind']}"


def _citation(passage: Passage, record: Record | None) -> str:
    """Deep in a long message, the id has the place of the words after an @, so that a window does not cut them."""
    if not (cited := passage.message or passage.action):
        return ""
    if record and not is_action(record) and len(record["text"]) > HIT:
        offset = _offset_in(record["text"], passage)
        if offset > HIT // 3:
            cited += f"@{offset}"
    return f" (message {cited})"


def _as_in_snippets(text: str) -> str:
    return squeeze(HEADING_MARK.sub("", readable(text)))


def _first_match(plain: str, passage: Passage) -> int:
    """Return where the snippet's first match stands in the text that it is from, or -1."""
    if not passage.marks:
        return -1
    start = passage.marks[0][0]
    snippet = passage.snippet.removesuffix("…")
    lead = snippet.startswith("…")
    if (at := plain.find(snippet[lead:])) >= 0:
        return at + start - lead
    return plain.find(snippet[start : start + ANCHOR])  # the snippet has more than the text: a title, or a speaker


def _offset_in(text: str, passage: Passage) -> int:
    plain = _as_in_snippets(text)
    if (at := _first_match(plain, passage)) < 0:
        return 0
    word = passage.snippet[slice(*passage.marks[0])].split()[0]
    return len(word.join(text.split(word)[: plain.count(word, 0, at) + 1]))


def _excerpt(passage: Passage, context: Context, length: int) -> str:
    """Return the snippet with more of what stands around it, up to so many characters."""
    record = context.record
    if not record or not length:
        return passage.snippet
    if is_action(record):
        return one_line(" — ".join(filter(None, [record["target"], record["detail"], record.get("body")])), length)
    plain = _as_in_snippets(record["text"])
    at = _first_match(plain, passage)
    if at < 0 or "speaker" in record or "asked" in record or len(plain) <= len(passage.snippet):
        return passage.snippet
    if count_han(passage.snippet):
        length = max(length // 2, len(passage.snippet) * 3 // 2)
    start = max(0, min(at - length // 3, len(plain) - length))
    if start and " " in plain[start:at]:
        start = plain.index(" ", start) + 1
    return ("…" if start else "") + one_line(plain[start:], length)


def timeline_line(hit: Hit) -> str:
    width = 50 if count_han(hit.snippet) else 110
    if hit.marks and (start := hit.marks[0][0] - TIMELINE_LEAD) > 0:
        return f"{hit.date} …{one_line(hit.snippet[start:], width)}"
    return f"{hit.date} {one_line(hit.snippet, width)}"
