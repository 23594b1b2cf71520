"""Has the model write the entries and captions of several days at once, and stores each as it comes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain

from msgspec.structs import replace

from daymem.core import files
from daymem.core.conversations import Gist
from daymem.core.day_entry import DayEntry, Event
from daymem.core.errors import BadInput, DaymemError, log, text_of
from daymem.core.git_facts import GIT
from daymem.core.parts import Part, split_day
from daymem.core.pictures import make_thumbnail, picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Caption, messages_digest
from daymem.core.text import is_chinese, one_line
from daymem.core.translation import phrase_json
from daymem.core.workers import track
from daymem.distill.answer import MOST_EVENTS, MOST_KEYWORDS, DayAnswer, parse_answer, without_thinking
from daymem.distill.caller import EXPECTED_REPLY, PICTURE_TOKENS, Caller, NoUsableAnswer, OverBudget, request_tokens
from daymem.distill.day_rows import Row, conversation_rows, day_request, task_row
from daymem.distill.facts import bare_conversation, with_gists
from daymem.distill.model import CallFailed, CannotSee, ModelRun, Postponed, Refused, Request, TooLong
from daymem.distill.progress import MOST_CAPTION_RUNS, Plan, Progress, may_see, model_name
from daymem.distill.prompts import chunks, json_row, make_request, tokens_in
from daymem.site.conversations import with_date
from daymem.site.task_lines import DateRange, TaskLine, lines_of
from daymem.site.tasks import find_tasks
from daymem.store import pins
from daymem.store.cache import Step
from daymem.store.catalog import read_catalog
from daymem.store.cleaning import clean_texts
from daymem.store.entries import conversation_changes, entry_changes, read_conversations, read_entry
from daymem.store.folder import Store
from daymem.store.messages import DayLog, read_captions, read_day, set_caption
from daymem.store.migrations import open_store
from daymem.store.private import private_sessions, read_rules
from daymem.store.state import editing_state, load_state

PICTURE_BOX = (1024, 1024)
LONGEST_CAPTION = 300  # characters
MOST_FROM_WITHHELD = 3  # events, and keywords
CHUNK_ANSWERS = Step("chunks", dict[str, object])  # the model's answers for the parts of one day, by request


class DayChanged(Exception):
    """Its messages are no longer those that were sent, so the answer is dropped."""


def write_days(store: Store, plan: Plan, uses_host_model: bool, caller: Caller, result: ModelRun) -> None:
    progress = Progress(store)
    to_summarise = progress.days_to_summarise(plan)
    to_caption = progress.days_to_caption(plan, uses_host_model)
    days = sorted({*to_summarise, *to_caption}, reverse=True)  # if the budget runs out, yesterday matters most

    def write_day(day: str) -> None:
        own_store = open_store(store.root)  # a Store knows whether it holds the lock, so threads cannot share one
        digest = progress.days[day].digest
        try:
            if day in to_summarise:
                DayWriter(own_store, day, plan.force).write_entry(caller, digest, result)
            if day in to_caption and day not in result.failed:
                model = model_name(own_store.settings, uses_host_model)
                DayWriter(own_store, day, plan.force).write_captions(caller, digest, model)
        except OverBudget:
            result.over_budget.append(day)
        except Postponed as error:
            result.stopped = text_of(error)
        except DayChanged:
            log.warning("%s changed while the model was writing; it stays pending.", day)
        except BadInput as error:
            log.warning("%s", error)

    with ThreadPoolExecutor(store.settings.distill_concurrency) as pool:
        try:
            list(track(pool.map(write_day, days), len(days), "Model"))
        except BaseException as error:
            caller.stop(error)
            raise


class DayWriter:
    """The model's work on one day, as the day was when this object was made. `fresh` ignores its earlier answers."""

    def __init__(self, store: Store, day: str, fresh: bool) -> None:
        self.store = store
        self.day = day
        self.fresh = fresh
        day_log, self._private = self._read()
        self._digest = messages_digest(day_log.talk)
        self._withheld = day_log.only(lambda item: not may_see(item.source, store.settings))
        visible = day_log.only(lambda item: may_see(item.source, store.settings))
        self._parts = split_day(visible.talk, [action for action in visible.actions if action.source != GIT])
        self._parts += [Part(note.session, [note]) for note in visible.talk if note.is_note]
        self._commits = {action.id: action for action in visible.actions if action.source == GIT}
        self._new_gists: dict[str, Gist] = {}  # by a conversation's digest
        self.messages = list(chain.from_iterable(part.messages for part in self._parts))  # as they are numbered
        self._chinese = is_chinese("".join(message.text[:300] for message in self.messages if message.role == "user"))
        for item in visible.everything:
            clean_texts(store, item)  # again, for what was stored while redaction was off

    def _read(self) -> tuple[DayLog, set[str]]:
        """Return the day without its private sessions, and which those are."""
        day_log = read_day(self.store, self.day)
        private = set()
        if read_rules(self.store):  # they may not have seen what has arrived since the last run
            private = private_sessions(read_catalog(self.store).rules, day_log)
        return day_log.only(lambda item: item.session not in private), private

    def _check_unchanged(self) -> None:
        day_log, private = self._read()
        if messages_digest(day_log.talk) != self._digest or private != self._private:
            raise DayChanged

    def _rows(self, budget: int) -> list[Row]:
        gists = {}
        for conversation in read_conversations(self.store, self.day):
            if conversation["by"] == "model" and not self.fresh:
                gists[conversation["digest"]] = conversation
        numbers = {part.digest: number for number, part in enumerate(self._parts, 1)}
        tasks = [task_row(line, numbers, self._commits, budget) for line in self._task_lines]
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
        span = DateRange(self.day, self.day, self.day)
        lines = chain.from_iterable(lines_of(task, span, is_closed=False) for task in find_tasks(public))
        return [line for line in lines if line.status not in ("talk", "unknown")]

    def _cache_key(self, request: Request) -> str:
        return files.digest(request, self.store.settings.distiller, self.store.settings.model)

    def estimate(self) -> int:
        """Return the tokens that the day would take, in and out, without retries."""
        budget = self.store.settings.chunk_tokens
        groups = chunks(self._rows(budget), budget)
        paid_for = CHUNK_ANSWERS.open(self.store.root, self.day)
        tokens = len(self._uncaptioned_pictures()) * PICTURE_TOKENS
        for rows in groups:
            request = day_request(self.day, rows, self._chinese, merging=False)
            if self.fresh or self._cache_key(request) not in paid_for:
                tokens += request_tokens(request) + EXPECTED_REPLY
        if len(groups) > 1:  # for merging them
            tokens += (len(groups) + 2) * EXPECTED_REPLY
        return tokens

    def write_entry(self, caller: Caller, digest: str, result: ModelRun) -> None:
        store, day = self.store, self.day
        before = self._stored_entry()
        may_be_replaced = self.fresh or (before is not None and before.by != "user")
        if not self.messages or not may_be_replaced:  # it has changed since it was planned
            return
        try:
            summarise = partial(self._summarise, caller)
            answer = caller.with_chunks_that_fit(summarise, lambda size: tokens_in(self._rows(size)))
        except NoUsableAnswer as error:
            with editing_state(store) as state:
                attempts = state.attempts_on(day, digest)
                attempts.failures += 1
                attempts.error = str(error)
                attempts.phrase = phrase_json(text_of(error))
            result.failed[day] = text_of(error)
            return
        entry = self._entry(answer).with_edits_of(None if self.fresh else before)
        with editing_state(store) as state:
            self._check_unchanged()
            if self._stored_entry() != before:  # the user has edited it meanwhile
                raise DayChanged
            for pin in answer.pinned:
                with suppress(DaymemError):
                    pins.propose_pin(store, pin.text, pin.reason, day, distilled=True)
            conversations = with_gists(read_conversations(store, day), self._new_gists)
            store.commit(entry_changes(store, day, entry) | conversation_changes(day, conversations))
            if day in state.attempts:
                state.attempts[day] = replace(state.attempts[day], failures=0, error="", phrase=None)
        result.done.append(day)

    def _stored_entry(self) -> DayEntry | None:
        with suppress(BadInput):
            return read_entry(self.store, self.day)
        return None

    def _summarise(self, caller: Caller, budget: int) -> DayAnswer:
        """Split, summarise and merge until one answer is left. A finished chunk is never paid for twice."""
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
                self._check_unchanged()  # or something forgotten meanwhile would be written back
                answers.put(key, "", answer.model_dump(), day=self.day)
        asked_for = {row.conversation for row in rows} - {0}
        for conversation in answer.conversations:
            if conversation.c in asked_for:
                digest = self._parts[conversation.c - 1].digest
                self._new_gists[digest] = _continued(self._new_gists.get(digest), conversation.gist())
        return answer

    def _entry(self, answer: DayAnswer) -> DayEntry:
        events = []
        for event in answer.events:
            cited = self.messages[event.messages[0] - 1].id if event.messages else ""
            events.append(Event(event.text, cited))
        keywords = answer.keywords
        if self._withheld.talk:  # what the model was not shown is still part of the day
            from daymem.distill.offline import make_offline_entry

            parts = split_day(self._withheld.talk, self._withheld.actions)
            rest = make_offline_entry(self._withheld.talk, parts, list(map(bare_conversation, parts)), set(), {})
            more_events = rest.events[:MOST_FROM_WITHHELD]
            events = events[: MOST_EVENTS - len(more_events)] + more_events
            keywords = keywords[: MOST_KEYWORDS - MOST_FROM_WITHHELD] + rest.keywords[:MOST_FROM_WITHHELD]
            keywords = list(dict.fromkeys(keywords))
        entry = DayEntry(answer.title, answer.summary, events, keywords, answer.entities, answer.aliases, by="model")
        entry.digest = self._digest
        entry.without = frozenset(map(session_key, self._private))
        return entry

    def _uncaptioned_pictures(self) -> list[str]:
        if not self.store.settings.caption_pictures:
            return []
        captions = read_captions(self.store, self.day)
        names = dict.fromkeys(chain.from_iterable(message.images for message in self.messages))
        return [name for name in names if picture_id(name) not in captions]

    def write_captions(self, caller: Caller, digest: str, model: str) -> None:
        is_worth_retrying = False
        for name in self._uncaptioned_pictures():
            if load_state(self.store).blind == model and not self.fresh:  # another thread may have found that out
                return
            try:
                self._caption(caller, name)
            except CannotSee:
                with editing_state(self.store) as state:
                    state.blind = model
                return
            except (CallFailed, TooLong, BadInput) as error:
                log.warning("A picture of %s got no caption: %s", self.day, error)
                is_worth_retrying |= not isinstance(error, Refused)
        with editing_state(self.store) as state:
            attempts = state.attempts_on(self.day, digest)
            attempts.caption_runs = attempts.caption_runs + 1 if is_worth_retrying else MOST_CAPTION_RUNS

    def _caption(self, caller: Caller, name: str) -> None:
        picture, _ = make_thumbnail(self.store.media(self.day) / name, PICTURE_BOX, "JPEG")
        request = make_request("caption", [], self._chinese)._replace(picture=picture)
        text = without_thinking(caller.ask(request).text)
        if not text:
            raise CallFailed("the caption was empty")
        with self.store.lock():
            self._check_unchanged()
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
