"""One day by a model: split, summarise, merge until one answer is left. A finished chunk is never paid for twice."""

from functools import cached_property

from daymem.core import files
from daymem.core.conversations import Conversation, Gist, told_by_model
from daymem.core.day_entry import DayEntry, Event
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.pictures import make_thumbnail, picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Caption, messages_digest
from daymem.core.text import is_chinese, one_line
from daymem.distill import prompts
from daymem.distill.answer import MOST, Answer, parse_answer, without_thinking
from daymem.distill.brief import facts_of_day
from daymem.distill.caller import EXPECTED_REPLY, PICTURE_TOKENS, Caller, request_tokens
from daymem.distill.model import CallFailed, Request
from daymem.distill.progress import may_see
from daymem.site.conversations import with_date
from daymem.site.task_lines import Span, lines_of
from daymem.site.tasks import find_tasks
from daymem.store.cache import Step
from daymem.store.captions import read_captions, set_caption
from daymem.store.catalog import read_catalog
from daymem.store.cleaning import clean_texts
from daymem.store.conversations import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_day
from daymem.store.private import private_sessions, read_rules

PICTURE_BOX = (1024, 1024)
CHUNK_ANSWERS = Step("chunks", dict[str, object])  # the model's answers for the parts of one day, by request


class DayChanged(Exception):
    """Its messages are no longer those that were sent, so the answer is dropped."""


def _continued(earlier: Gist | None, later: Gist) -> Gist:
    """A conversation that fills several chunks is named by its start, and ends as its last part does."""
    if earlier is None:
        return later
    done = list(filter(None, [earlier["outcome"], *earlier["done"], *later["done"]]))
    both = later | {"title": earlier["title"], "done": done, "decided": earlier["decided"] + later["decided"]}
    return both | {"instructions": earlier.get("instructions", []) + later.get("instructions", [])}


class DaySummary:
    def __init__(self, store: Store, day: str) -> None:
        self.store, self.day, settings = store, day, store.settings
        log, self._private = self._read()
        self.digest = messages_digest(log.talk)
        self.withheld = log.only(lambda one: not may_see(one.source, settings))
        visible = log.only(lambda one: may_see(one.source, settings))
        notes = [Part(note.session, [note]) for note in visible.talk if note.is_note]
        self._parts = split_day(visible.talk, [one for one in visible.actions if one.source != GIT]) + notes
        self._commits = {action.id: action for action in visible.actions if action.source == GIT}
        self._digests = [part.digest for part in self._parts]
        self.shown = [message for part in self._parts for message in part.messages]
        self.chinese = is_chinese("".join(one.text[:300] for one in self.shown if one.role == "user"))
        self._gists: dict[int, Gist] = {}  # by the conversation's number
        for one in visible.everything:
            clean_texts(store, one)  # again, for what was stored while redaction was off

    def _read(self) -> tuple[DayLog, set[str]]:
        """The day without its private sessions, and which those are."""
        log = read_day(self.store, self.day)
        # The rules may not have seen what has arrived since the last run.
        private = private_sessions(read_catalog(self.store).rules, log) if read_rules(self.store) else set()
        return log.only(lambda one: one.session not in private), private

    def _rows(self, budget: int, fresh: bool) -> list[prompts.Row]:
        stored = [] if fresh else read_conversations(self.store, self.day)
        written = {one["digest"]: one for one in stored if one["by"] == "model"}
        rows = prompts.conversation_rows(self._parts, [written.get(one) for one in self._digests], budget)
        return [*rows, *prompts.task_rows(self._task_facts, budget)]

    @cached_property
    def _task_facts(self) -> list[dict[str, object]]:
        """Only from this day's own commits and conversations, so that an entry never tells of another day."""
        if not may_see(GIT, self.store.settings):
            return []
        stored = read_conversations(self.store, self.day)
        public = [with_date(one, self.day) for one in stored if one["work"] and one["session"] not in self._private]
        numbers = {digest: number for number, digest in enumerate(self._digests, 1)}
        span = Span(self.day, self.day, self.day)
        lines = [line for task in find_tasks(public) for line in lines_of(task, span, is_closed=False)]
        return [facts_of_day(line, numbers, self._commits) for line in lines if line.status not in ("talk", "unknown")]

    def check_unchanged(self) -> None:
        log, private = self._read()
        if messages_digest(log.talk) != self.digest or private != self._private:
            raise DayChanged

    def _request_key(self, request: Request) -> str:
        return files.digest(request, self.store.settings.distiller, self.store.settings.model)

    def estimate(self, fresh: bool) -> int:
        """Tokens in and out, without retries."""
        budget = self.store.settings.chunk_tokens
        parts = prompts.chunks(self._rows(budget, fresh), budget)
        requests = [prompts.day_request(self.day, rows, self.chinese, merging=False) for rows in parts]
        answers = CHUNK_ANSWERS.open(self.store.root, self.day)
        unpaid = [request for request in requests if fresh or self._request_key(request) not in answers]
        merging = (len(parts) + 2) * EXPECTED_REPLY if len(parts) > 1 else 0
        pictures = len(self.uncaptioned()) * PICTURE_TOKENS
        return sum(request_tokens(request) + EXPECTED_REPLY for request in unpaid) + merging + pictures

    def answer(self, call: Caller, fresh: bool) -> Answer:
        """`fresh` ignores finished chunks."""
        return call.in_chunks(
            lambda budget: self._reduce(call, budget, fresh),
            lambda budget: sum(row.tokens for row in self._rows(budget, fresh)),
        )

    def _reduce(self, call: Caller, budget: int, fresh: bool) -> Answer:
        groups, merging = prompts.chunks(self._rows(budget, fresh), budget), False
        self._gists = {}
        while len(groups) > 1:
            rows = []
            for group in groups:
                if merging and len(group) == 1:
                    rows += group
                    continue
                answer = self._ask(call, group, merging, fresh)
                numbers = frozenset(number for row in group for number in row.numbers)
                rows.append(
                    prompts.Row(
                        prompts.quoted(answer.model_dump(exclude_defaults=True, exclude={"conversations"})), numbers
                    )
                )
            groups, merging = prompts.chunks(rows, budget, fewest=2), True  # at least two, so that every round shrinks
        return self._ask(call, groups[0], merging, fresh)

    def _ask(self, call: Caller, rows: list[prompts.Row], merging: bool, fresh: bool) -> Answer:
        answer = self._request(call, rows, merging, fresh)
        asked_for = {row.conversation for row in rows} - {0}
        for told in answer.conversations:
            if told.c in asked_for:
                self._gists[told.c] = _continued(self._gists.get(told.c), told.gist())
        return answer

    def _request(self, call: Caller, rows: list[prompts.Row], merging: bool, fresh: bool) -> Answer:
        request = prompts.day_request(self.day, rows, self.chinese, merging)
        key = self._request_key(request)
        if not fresh and (cached := CHUNK_ANSWERS.open(self.store.root, self.day).get(key)):
            return Answer.model_validate(cached)
        answer = call.checked(request, parse_answer).trim({number for row in rows for number in row.numbers})
        with self.store.lock(), CHUNK_ANSWERS.open(self.store.root, self.day) as answers:
            self.check_unchanged()  # or something forgotten meanwhile would be written back
            answers.put(key, "", answer.model_dump(), day=self.day)
        return answer

    def entry(self, answer: Answer) -> DayEntry:
        events = [Event(one.text, self.shown[one.messages[0] - 1].id if one.messages else "") for one in answer.events]
        entry = DayEntry(answer.title, answer.summary, events, answer.keywords, answer.entities, answer.aliases)
        entry.by, entry.digest = "model", self.digest
        entry.without = frozenset(map(session_key, self._private))
        if self.withheld.talk:  # what the model was not shown is still part of the day
            from daymem.distill.offline import distill_offline

            rest = distill_offline(self.withheld.talk, self.withheld.actions).entry
            entry.events = entry.events[: MOST["events"] - min(3, len(rest.events))] + rest.events[:3]
            entry.keywords = list(dict.fromkeys(entry.keywords[: MOST["keywords"] - 3] + rest.keywords[:3]))
        return entry

    def conversations(self) -> list[Conversation]:
        """The stored ones, with what the model has just said of them."""
        gists = {self._digests[number - 1]: gist for number, gist in self._gists.items()}
        stored = read_conversations(self.store, self.day)
        return [told_by_model(one, gists[one["digest"]]) if one["digest"] in gists else one for one in stored]

    def uncaptioned(self) -> list[str]:
        captions = read_captions(self.store, self.day)
        names = dict.fromkeys(name for one in self.shown for name in one.images if self.store.settings.caption_pictures)
        return [name for name in names if picture_id(name) not in captions]

    def caption(self, call: Caller, name: str) -> None:
        picture, _ = make_thumbnail(self.store.media(self.day) / name, PICTURE_BOX, "JPEG")
        text = without_thinking(call(prompts.caption_request(picture, self.chinese)).text)
        if not text:
            raise CallFailed("the caption was empty")
        with self.store.lock():
            self.check_unchanged()
            set_caption(self.store, self.day, picture_id(name), Caption(one_line(self.store.clean(text), 300), "model"))
