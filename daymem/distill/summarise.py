"""One day by a model: split, summarise, merge until one answer is left. A finished chunk is never paid for twice."""

from functools import cached_property, partial
from itertools import chain

from daymem.core import files
from daymem.core.conversations import Conversation, Gist, with_model_gist
from daymem.core.day_entry import DayEntry, Event
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.pictures import make_thumbnail, picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Caption, messages_digest
from daymem.core.text import is_chinese, one_line
from daymem.distill.answer import MOST_EVENTS, MOST_KEYWORDS, DayAnswer, parse_answer, without_thinking
from daymem.distill.caller import EXPECTED_REPLY, PICTURE_TOKENS, Caller, request_tokens
from daymem.distill.day_rows import conversation_rows, task_row
from daymem.distill.model import CallFailed, Request
from daymem.distill.progress import may_see
from daymem.distill.prompts import Row, caption_request, chunks, day_request, json_row, tokens_in
from daymem.site.conversations import with_date
from daymem.site.task_lines import Span, TaskLine, lines_of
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
LONGEST_CAPTION = 300  # characters
MOST_FROM_WITHHELD = 3  # events, and keywords
CHUNK_ANSWERS = Step("chunks", dict[str, object])  # the model's answers for the parts of one day, by request


class DayChanged(Exception):
    """Its messages are no longer those that were sent, so the answer is dropped."""


class DayWriter:
    """The model's work on one day, as the day was when this object was made. `fresh` ignores its earlier answers."""

    def __init__(self, store: Store, day: str, fresh: bool) -> None:
        self.store = store
        self.day = day
        self.fresh = fresh
        log, self._private = self._read()
        self._digest = messages_digest(log.talk)
        self._withheld = log.only(lambda item: not may_see(item.source, store.settings))
        visible = log.only(lambda item: may_see(item.source, store.settings))
        self._parts = split_day(visible.talk, [action for action in visible.actions if action.source != GIT])
        self._parts += [Part(note.session, [note]) for note in visible.talk if note.is_note]
        self._commits = {action.id: action for action in visible.actions if action.source == GIT}
        self._numbers = {part.digest: number for number, part in enumerate(self._parts, 1)}  # of the conversations
        self._new_gists: dict[int, Gist] = {}  # by those numbers
        self.messages = []  # in the order of their numbers
        for part in self._parts:
            self.messages += part.messages
        self._chinese = is_chinese("".join(message.text[:300] for message in self.messages if message.role == "user"))
        for item in visible.everything:
            clean_texts(store, item)  # again, for what was stored while redaction was off

    def _read(self) -> tuple[DayLog, set[str]]:
        """Return the day without its private sessions, and which those are."""
        log = read_day(self.store, self.day)
        private = set()
        if read_rules(self.store):  # they may not have seen what has arrived since the last run
            private = private_sessions(read_catalog(self.store).rules, log)
        return log.only(lambda item: item.session not in private), private

    def check_unchanged(self) -> None:
        log, private = self._read()
        if messages_digest(log.talk) != self._digest or private != self._private:
            raise DayChanged

    def _rows(self, budget: int) -> list[Row]:
        gists = {}
        for conversation in read_conversations(self.store, self.day):
            if conversation["by"] == "model" and conversation["digest"] in self._numbers and not self.fresh:
                gists[self._numbers[conversation["digest"]]] = conversation
        tasks = [task_row(line, self._numbers, self._commits, budget) for line in self._task_lines]
        return conversation_rows(self._parts, gists, budget) + tasks

    @cached_property
    def _task_lines(self) -> list[TaskLine]:
        """The tasks of this day's own commits and conversations alone, so that an entry never tells of another day."""
        if not may_see(GIT, self.store.settings):
            return []
        public = []
        for conversation in read_conversations(self.store, self.day):
            if conversation["work"] and conversation["session"] not in self._private:
                public.append(with_date(conversation, self.day))
        lines: list[TaskLine] = []
        for task in find_tasks(public):
            lines += lines_of(task, Span(self.day, self.day, self.day), is_closed=False)
        return [line for line in lines if line.status not in ("talk", "unknown")]

    def _cache_key(self, request: Request) -> str:
        return files.digest(request, self.store.settings.distiller, self.store.settings.model)

    def estimate(self) -> int:
        """Return the tokens that the day would take, in and out, without retries."""
        budget = self.store.settings.chunk_tokens
        groups = chunks(self._rows(budget), budget)
        paid_for = CHUNK_ANSWERS.open(self.store.root, self.day)
        tokens = len(self.uncaptioned()) * PICTURE_TOKENS
        for rows in groups:
            request = day_request(self.day, rows, self._chinese, merging=False)
            if self.fresh or self._cache_key(request) not in paid_for:
                tokens += request_tokens(request) + EXPECTED_REPLY
        if len(groups) > 1:  # for merging them
            tokens += (len(groups) + 2) * EXPECTED_REPLY
        return tokens

    def summarise(self, caller: Caller) -> DayAnswer:
        return caller.with_chunks_that_fit(partial(self._summarise, caller), lambda size: tokens_in(self._rows(size)))

    def _summarise(self, caller: Caller, budget: int) -> DayAnswer:
        self._new_gists = {}
        groups = chunks(self._rows(budget), budget)
        merging = False
        while len(groups) > 1:
            summaries = []
            for group in groups:
                if merging and len(group) == 1:
                    summaries += group
                    continue
                answer = self._ask(caller, group, merging).model_dump(exclude_defaults=True, exclude={"conversations"})
                summaries.append(Row(json_row(answer), _citable(group)))
            groups = chunks(summaries, budget, fewest=2)  # so that every round shrinks
            merging = True
        return self._ask(caller, groups[0], merging)

    def _ask(self, caller: Caller, rows: list[Row], merging: bool) -> DayAnswer:
        """Return the answer for one chunk, from the cache if it is there, and note its gists."""
        request = day_request(self.day, rows, self._chinese, merging)
        key = self._cache_key(request)
        if not self.fresh and (cached := CHUNK_ANSWERS.open(self.store.root, self.day).get(key)):
            answer = DayAnswer.model_validate(cached)
        else:
            answer = caller.ask_and_parse(request, parse_answer)
            answer.trim(_citable(rows))
            with self.store.lock(), CHUNK_ANSWERS.open(self.store.root, self.day) as answers:
                self.check_unchanged()  # or something forgotten meanwhile would be written back
                answers.put(key, "", answer.model_dump(), day=self.day)
        asked_for = {row.conversation for row in rows} - {0}
        for conversation in answer.conversations:
            if conversation.c in asked_for:
                self._new_gists[conversation.c] = _continued(self._new_gists.get(conversation.c), conversation.gist())
        return answer

    def entry(self, answer: DayAnswer) -> DayEntry:
        events = []
        for event in answer.events:
            cited = self.messages[event.messages[0] - 1].id if event.messages else ""
            events.append(Event(event.text, cited))
        keywords = answer.keywords
        if self._withheld.talk:  # what the model was not shown is still part of the day
            from daymem.distill.offline import distill_offline

            rest = distill_offline(self._withheld.talk, self._withheld.actions).entry
            more_events = rest.events[:MOST_FROM_WITHHELD]
            events = events[: MOST_EVENTS - len(more_events)] + more_events
            keywords = keywords[: MOST_KEYWORDS - MOST_FROM_WITHHELD] + rest.keywords[:MOST_FROM_WITHHELD]
            keywords = list(dict.fromkeys(keywords))
        entry = DayEntry(answer.title, answer.summary, events, keywords, answer.entities, answer.aliases)
        entry.by = "model"
        entry.digest = self._digest
        entry.without = frozenset(map(session_key, self._private))
        return entry

    def conversations(self) -> list[Conversation]:
        """Return the stored conversations, with the gists that the model has just written."""
        conversations = []
        for conversation in read_conversations(self.store, self.day):
            if gist := self._new_gists.get(self._numbers.get(conversation["digest"], 0)):
                conversation = with_model_gist(conversation, gist)
            conversations.append(conversation)
        return conversations

    def uncaptioned(self) -> list[str]:
        """Return the names of the pictures that are still to be captioned."""
        if not self.store.settings.caption_pictures:
            return []
        captions = read_captions(self.store, self.day)
        names = []
        for message in self.messages:
            names += [name for name in message.images if picture_id(name) not in captions]
        return list(dict.fromkeys(names))

    def caption(self, caller: Caller, name: str) -> None:
        picture, _ = make_thumbnail(self.store.media(self.day) / name, PICTURE_BOX, "JPEG")
        text = without_thinking(caller.ask(caption_request(picture, self._chinese)).text)
        if not text:
            raise CallFailed("the caption was empty")
        with self.store.lock():
            self.check_unchanged()
            caption = Caption(one_line(self.store.clean(text), LONGEST_CAPTION), "model")
            set_caption(self.store, self.day, picture_id(name), caption)


def _citable(rows: list[Row]) -> list[int]:
    return list(chain.from_iterable(row.citable for row in rows))


def _continued(earlier: Gist | None, later: Gist) -> Gist:
    """Join the gists of a conversation that fills several chunks. Its start names it, and its last part ends it."""
    if earlier:
        later["title"] = earlier["title"]
        later["done"] = list(filter(None, [earlier["outcome"], *earlier["done"], *later["done"]]))
        later["decided"] = earlier["decided"] + later["decided"]
        later["instructions"] = earlier["instructions"] + later["instructions"]
    return later
