"""One day by a model: split, summarise, merge until one answer is left. A finished chunk is never paid for twice."""

from daymem.core import files
from daymem.core.conversations import Conversation, Gist, told_by_model
from daymem.core.day_entry import DayEntry, Event
from daymem.core.git_facts import GIT
from daymem.core.pictures import make_thumbnail, picture_id
from daymem.core.private import session_key
from daymem.core.shapes import Caption
from daymem.core.text import estimate_tokens, is_chinese, one_line
from daymem.distill import prompts
from daymem.distill.answer import MOST, Answer, BadAnswer, parse_answer, without_thinking
from daymem.distill.caller import ATTEMPTS, EXPECTED_REPLY, PICTURE_TOKENS, Caller, request_tokens
from daymem.distill.model import CallFailed, Request, TooLong
from daymem.distill.parts import Part, split_day
from daymem.distill.progress import may_see
from daymem.store.captions import read_captions, set_caption
from daymem.store.catalog import read_catalog
from daymem.store.cleaning import clean_texts
from daymem.store.conversations import read_conversations
from daymem.store.folder import Store
from daymem.store.messages import DayLog, messages_digest, read_day
from daymem.store.private import private_sessions, read_rules

SMALLEST_CHUNK = 500
PICTURE_BOX = (1024, 1024)


class DayFailed(Exception):
    pass


class DayChanged(Exception):
    """Its messages are no longer those that were sent, so the answer is dropped."""


def _continued(earlier: Gist | None, later: Gist) -> Gist:
    """A conversation that fills several chunks is named by its start, and ends as its last part does."""
    if earlier is None:
        return later
    done = list(filter(None, [earlier["outcome"], *earlier["done"], *later["done"]]))
    return later | {"title": earlier["title"], "done": done, "decided": earlier["decided"] + later["decided"]}


class DaySummary:
    def __init__(self, store: Store, day: str) -> None:
        self.store, self.day, settings = store, day, store.settings
        log, self._private = self._read()
        self.digest = messages_digest(log.talk)
        self.withheld = log.only(lambda one: not may_see(one.source, settings))
        visible = log.only(lambda one: may_see(one.source, settings))
        notes = [Part(note.session, [note]) for note in visible.talk if note.is_note]
        self._parts = split_day(visible.talk, [one for one in visible.actions if one.source != GIT]) + notes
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
        return list(prompts.conversation_rows(self._parts, [written.get(one) for one in self._digests], budget))

    def check_unchanged(self) -> None:
        log, private = self._read()
        if messages_digest(log.talk) != self.digest or private != self._private:
            raise DayChanged

    def _cache_name(self, request: Request) -> str:
        settings = self.store.settings
        return f"cache/chunks/{self.day}/{files.digest(request, settings.distiller, settings.model)}.json"

    def estimate(self, fresh: bool) -> int:
        """Tokens in and out, without retries."""
        budget = self.store.settings.chunk_tokens
        parts = prompts.chunks(self._rows(budget, fresh), budget)
        requests = [prompts.day_request(self.day, rows, self.chinese, merging=False) for rows in parts]
        unpaid = [one for one in requests if fresh or not (self.store.root / self._cache_name(one)).exists()]
        merging = (len(parts) + 2) * EXPECTED_REPLY if len(parts) > 1 else 0
        pictures = len(self.uncaptioned()) * PICTURE_TOKENS
        return sum(request_tokens(request) + EXPECTED_REPLY for request in unpaid) + merging + pictures

    def answer(self, call: Caller, fresh: bool) -> Answer:
        """`fresh` ignores finished chunks. A model with a small context gets smaller ones."""
        budget = self.store.settings.chunk_tokens
        while True:
            try:
                return self._reduce(call, budget, fresh)
            except TooLong:
                whole = sum(estimate_tokens(row.text) for row in self._rows(budget, fresh))
                budget = min(budget, whole) // 2  # or a short day would be sent again as it was
                if budget < SMALLEST_CHUNK:
                    raise DayFailed("the model's context is too small even for short chunks") from None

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
        request = first = prompts.day_request(self.day, rows, self.chinese, merging)
        name, problem = self._cache_name(first), ""
        if not fresh and (cached := files.read_disposable(self.store.root / name)):
            return Answer.model_validate(cached)
        for _ in range(ATTEMPTS):
            try:
                reply = call(request)
                answer = parse_answer(self.store.clean(reply.text)).trim(
                    {number for row in rows for number in row.numbers}
                )
            except CallFailed as error:
                raise DayFailed(str(error)) from None
            except BadAnswer as error:
                problem = "the reply was cut off at the length limit; be briefer" if reply.cut_off else str(error)
                request = prompts.with_feedback(first, problem)
            else:
                with self.store.lock():
                    self.check_unchanged()  # or something forgotten meanwhile would be written back
                    self.store.write(name, files.pretty_json(answer.model_dump()))
                return answer
        raise DayFailed(f"{ATTEMPTS} attempts failed, the last because {problem}")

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
