"""A seeded walk of three devices through all that removes, joins or relabels data. Every message has a word of its own.

What must be private and what may be gone is worked out here, from the commands and their previews, not asked of daymem.

`WALKS=400` takes more walks, `WALK_SEED` others, and `KILLS=1` kills each command once before it is let finish.
"""

import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.claude import Session
from support.household import Device, carry
from support.model import Reply, entry_json
from support.outlets import outlets_with, what_others_get
from support.user import holders, said, tree

from daymem.operations.private import all_rules
from daymem.store.catalog import CATALOG_DAYS
from daymem.store.entries import read_conversations
from daymem.store.private import read_rules
from daymem.store.tombstones import Tombstones, read_tombstones

WORD = re.compile(r"zq\d{3}x")
ZONES = ("Asia/Shanghai", "America/Los_Angeles", "Europe/London")
DAYS_AGO = (2, 3, 12, 13)
RETENTION_DAYS = 6
CLOCKS = [*(("timeZone", zone) for zone in ZONES), ("dayStartsAt", "4"), ("dayStartsAt", "0")]
RENAMINGS = ("family=Home", "family=shop", "family=Home,shop=Work", "")
SUBJECTS = (("--project", "family"), ("--project", "Home"), ("--session", "s0"))
DEVICE, PICK = st.integers(0, 2), st.integers(0, 99)
WALKS = int(os.environ.get("WALKS", 0))
COUNTS = Counter()


@dataclass
class Talk:
    word: str
    session: str
    project: str
    time: datetime
    origin: str = ""  # the session that its own was forked from


class Forgotten(NamedTuple):
    is_meant: object  # tells of a Talk
    tombstones: Tombstones


def words_in(text):
    return set(WORD.findall(text))


def identities(rules):
    return {(one["kind"], one["value"], one["at"]) for one in rules.active}


def is_meant_by(rule, talk):
    """`Home` is added only while it is the name of `family`."""
    kind, value, _ = rule
    return value in (talk.session, talk.origin) if kind == "session" else talk.project == "/w/family"


def retelling(body):
    """A model that repeats all that it was told."""
    words = " ".join(sorted(words_in(str(body))))
    return Reply(entry_json(title=f"Day of {words}"[:60], summary=f"Spoke of {words}."))


class Household(RuleBasedStateMachine):
    def __init__(self, folder, endpoint):
        super().__init__()
        self.folder, self.endpoint = Path(tempfile.mkdtemp(dir=folder)), endpoint
        self.devices = [Device(self.folder / name) for name in "abc"]
        self.writer = self.devices[0]
        self.talks, self.forgotten, self.count = [], [], 0
        self.held = {one: set() for one in self.devices}  # the words that each store must still have
        self.heard = {one: set() for one in self.devices}  # every private rule that each store has had
        self.lifted = set()  # by the person
        self.spoilt = set()  # sessions whose summary was forgotten with its day
        self.backed_up = {}
        self.has_retention = False

    @initialize(by_model=st.booleans(), kills=st.integers(0, 999))
    def set_up(self, by_model, kills):
        self.chance = random.Random(kills)
        for one in self.devices if by_model else ():
            one.use_model(self.endpoint, backfill_days=30)
        self.writer.configure(site_dir=str(self.writer.replica))
        self.chat(0, 1, 0, 12, floating=False)
        self.chat(2, 12, 1, 12, floating=False)
        self.join(1)

    def do(self, device, *command, fails=False):
        """Also checks what the model was sent meanwhile."""
        print(device.folder.name, *command)
        self.endpoint.requests.clear()
        if os.environ.get("KILLS"):
            COUNTS["kills"] += device.is_killed_in(command, int(self.chance.expovariate(1 / 8)))
            result = device(*command, fails=None)  # the first may have got far enough
        else:
            result = device(*command, fails=fails)
        COUNTS[command[0]] += not result.exit_code
        assert not words_in(self.endpoint.sent()) & self.private_on(device)
        return result

    def sharing(self):
        return [one for one in self.devices if one is self.writer or one.store.joined]

    def carry_to(self, device, share=1.0, seed=0):
        carry(self.writer, self.sharing(), device, share, seed)

    def words_of(self, device):
        return [word for text in device.texts() for word in WORD.findall(text)]

    def private_on(self, device):
        self.heard[device] |= identities(read_rules(device.store))
        rules = (self.heard[device] | identities(all_rules(device.store))) - self.lifted
        return {talk.word for talk in self.talks if any(is_meant_by(rule, talk) for rule in rules)}

    def forgotten_words(self, device=None):
        """As far as a device has heard."""
        known = device and read_tombstones(device.store)
        heard = [one for one in self.forgotten if not device or not one.tombstones.unknown_to(known).to_json()]
        return {talk.word for talk in self.talks if any(one.is_meant(talk) for one in heard)}

    def summarised(self, device):
        """The words that the device's retention has made into a summary, or that came to it as one."""
        summary_only = read_tombstones(device.store).summary_only
        told = [one for day in summary_only for one in read_conversations(device.store, day)]
        stretches = [(one["session"], *map(datetime.fromisoformat, (one["start"], one["end"]))) for one in told]
        words = {
            talk.word for talk in self.talks if any(s == talk.session and a <= talk.time <= b for s, a, b in stretches)
        }
        # A summary goes whole if something that it was made from is forgotten.
        spoilt = self.spoilt | {talk.session for talk in self.talks if talk.word in self.forgotten_words()}
        return words | {talk.word for talk in self.talks if talk.session in spoilt and self.is_old(talk)}

    def is_old(self, talk):
        return self.has_retention and (date.today() - talk.time.date()).days > RETENTION_DAYS

    @rule(
        at=DEVICE,
        ago=st.sampled_from(DAYS_AGO),
        session=st.integers(0, 3),
        hour=st.sampled_from((1, 12, 23)),
        floating=st.booleans(),
    )
    def chat(self, at, ago, session, hour, floating):
        device, self.count = self.devices[at], self.count + 1
        when = datetime.fromisoformat(f"{date.today() - timedelta(ago)}T{hour:02}:{self.count:02}")
        project = "/w/family" if session % 2 else "/w/shop"
        talk = Talk(f"zq{self.count:03}x", f"s{session}", project, when.replace(tzinfo=device.store.settings.zone))
        text = f"We mended the boiler with {talk.word} today."
        row = said((when if floating else talk.time).isoformat(), text, session=talk.session, project=project)
        self.give(at, talk, device.chat_file(row))

    @rule(at=DEVICE, ago=st.sampled_from(DAYS_AGO), origin=st.integers(0, 1))
    def fork(self, at, ago, origin):
        self.count += 1
        when = datetime.fromisoformat(f"{date.today() - timedelta(ago)}T12:{self.count:02}:05+00:00")
        talk = Talk(f"zq{self.count:03}x", f"f{self.count}", ("/w/shop", "/w/family")[origin], when, f"s{origin}")
        session = Session(talk.session, f"{when:%Y-%m-%dT%H:%M}", cwd=talk.project)
        session.user(f"We mended the boiler with {talk.word} today.", forkedFrom={"sessionId": talk.origin})
        self.give(at, talk, session.write(self.devices[at].folder))

    def give(self, at, talk, log):
        device = self.devices[at]
        tombstones, day = read_tombstones(device.store), device.store.settings.clock.day_of(talk.time)
        is_forgotten_day = any(one["from"] <= talk.time.timestamp() <= one["until"] for one in tombstones.spans)
        self.do(device, "ingest", log, fails=None)
        if str(day) not in tombstones.expired and not is_forgotten_day:  # logs are not read into such a day
            device.logs.append(log)
            self.talks.append(talk)
            self.held[device].add(talk.word)
        self.run(at)

    @rule(at=DEVICE)
    def read_logs_again(self, at):
        device = self.devices[at]
        for log in device.logs:
            os.utime(log)
        with CATALOG_DAYS.open(device.root) as catalog:
            catalog.keep_only(())
        if device.logs:
            self.do(device, "ingest", *device.logs, fails=None)
        self.run(at)

    @rule(at=DEVICE)
    def run(self, at):
        device = self.devices[at]
        self.do(device, "run", "--yes", fails=None if device.store.joined else False)

    @rule(at=DEVICE, share=st.sampled_from((0.3, 0.7, 1.0)), seed=PICK)
    def sync(self, at, share, seed):
        if self.devices[at] in self.sharing():
            self.carry_to(self.devices[at], share, seed)
            self.run(at)

    @rule(at=DEVICE)
    def join(self, at):
        if (device := self.devices[at]) not in self.sharing():
            self.carry_to(device)
            self.do(device, "join", device.replica)
            self.backed_up.pop(device, None)

    @rule(at=DEVICE, kind=st.sampled_from(("match", "message", "session", "day")), pick=PICK)
    def forget(self, at, kind, pick):
        device = self.writer if self.devices[at].store.joined else self.devices[at]
        self.run(self.devices.index(device))
        talk, clock = self.talks[pick % len(self.talks)], device.store.settings.clock
        ids = [one.id for one in device.messages() if talk.word in one.text]
        if kind == "message" and not ids:
            return
        value, is_meant = {
            "match": (talk.word, lambda one: one is talk),
            "message": (ids and ids[0], lambda one: one is talk),
            "session": (talk.session, lambda one: one.session == talk.session),
            "day": (clock.day_of(talk.time), lambda one: one.word in shown),
        }[kind]
        before, summarised = read_tombstones(device.store), self.summarised(device)
        shown = words_in(device("forget", f"--{kind}", value, typed="n", fails=True).stdout)
        self.do(device, "forget", f"--{kind}", value, "--yes")
        if kind == "day":
            of_day = [one for one in self.talks if abs(clock.day_of(one.time) - value).days <= 1]
            self.spoilt |= {one.session for one in of_day if one.word in summarised}
        news = read_tombstones(device.store).unknown_to(before)
        if news.to_json():
            self.forgotten.append(Forgotten(is_meant, news))
        if os.environ.get("KILLS"):
            self.run(self.devices.index(device))
        assert talk.word not in self.words_of(device)
        if talk.word in self.forgotten_words(device):
            assert [name for name in holders(device.site, talk.word) if not name.startswith("devices/")] == []

    @rule(at=DEVICE, subject=st.sampled_from(SUBJECTS), verb=st.sampled_from(("add", "add", "remove")))
    def private(self, at, subject, verb):
        device = self.devices[at]
        self.run(at)
        if subject[1] == "Home" and verb == "add" and "Home" not in device("projects", "--private", fails=None).stdout:
            return
        if verb == "remove":
            named = {one for one in identities(all_rules(device.store)) if one[1] == subject[1]}
            if not named:
                return
            self.lifted |= named
        self.do(device, "private", verb, *subject, fails=None)

    @rule(at=DEVICE, names=st.sampled_from(RENAMINGS))
    def rename(self, at, names):
        self.do(self.devices[at], "config", "set", "projectNames", names)
        self.run(at)

    @rule(at=DEVICE, days=st.sampled_from((RETENTION_DAYS, 0)))
    def retention(self, at, days):
        self.has_retention |= bool(days)
        self.devices[at].configure(retention_days=days)
        self.run(at)

    @rule(at=DEVICE, pick=PICK)
    def give_title(self, at, pick):
        """One that tells of some talk that is not private, or not yet."""
        device = self.writer if self.devices[at].store.joined else self.devices[at]
        self.run(self.devices.index(device))
        if messages := [one for one in device.messages() if not words_in(one.text) & self.private_anywhere()]:
            message = messages[pick % len(messages)]
            self.do(device, "title", message.day, message.text)

    def private_anywhere(self):
        return set().union(*map(self.private_on, self.devices))

    @rule(at=DEVICE, setting=st.sampled_from(CLOCKS))
    def change_clock(self, at, setting):
        device = self.writer if self.devices[at].store.joined else self.devices[at]
        self.do(device, "config", "set", *setting)
        self.run(self.devices.index(device))

    @rule(at=DEVICE)
    def back_up(self, at):
        self.devices[at].back_up()
        self.backed_up[self.devices[at]] = set(self.held[self.devices[at]])

    @rule(at=DEVICE)
    def restore(self, at):
        """What the synced folder has must come back. The rest is gone by the person's own act."""
        if (device := self.devices[at]) not in self.backed_up:
            return
        folder = "data/" if device is self.writer else f"devices/{device.store.identity.id}/messages/"
        in_site = words_in(str([data for name, data in tree(device.replica).items() if name.startswith(folder)]))
        self.held[device] = self.backed_up[device] | (in_site & set(self.words_of(device)))
        device.restore()
        self.heard[device] = set()
        self.run(at)

    @rule(at=DEVICE)
    def merge(self, at):
        if (other := self.devices[at]) is not self.writer:
            self.do(self.writer, "merge", other.root)
            self.held[self.writer] |= set(self.words_of(other))

    @rule(at=DEVICE, share=st.sampled_from((0.9, 1.0)), seed=PICK)
    def take_over(self, at, share, seed):
        if not (heir := self.devices[at]).store.joined:
            return
        self.carry_to(heir, share, seed)
        published = {word for one in heir.replica.glob("data/*.json") for word in words_in(one.read_text("utf-8"))}
        if self.do(heir, "takeover", heir.replica, fails=None).exit_code:
            self.run(at)  # since files have arrived
            return
        self.held[heir] |= published & set(self.words_of(self.writer))
        former, self.writer, self.backed_up = self.writer, heir, {}
        self.carry_to(former)
        self.do(former, "join", former.replica)

    @invariant()
    def nothing_is_lost_or_doubled(self):
        for device in self.devices:
            words = self.words_of(device)
            assert len(words) == len(set(words)), f"doubled on {device.folder.name}"
            removed = self.forgotten_words() | self.summarised(device)
            assert not self.held[device] - removed - set(words), f"lost on {device.folder.name}"
            self.held[device] = set(words)

    @invariant()
    def what_is_forgotten_is_in_no_byte(self):
        for device in self.devices:
            for word in self.forgotten_words(device):
                assert holders(device.root, word) == [], f"{word} on {device.folder.name}"

    @invariant()
    def what_is_private_reaches_nobody(self):
        days = sorted({str(one.time.date() + timedelta(step)) for one in self.talks for step in (-1, 0, 1)})
        for device in self.devices:
            if private := self.private_on(device):
                got = what_others_get(device, ["boiler"], days)
                assert [(word, outlets_with(got, word)) for word in private if outlets_with(got, word)] == []

    @rule()
    def settle(self):
        """Once every file has arrived, the writer has all that its devices hold."""
        for device in 2 * [*(one for one in self.sharing() if one is not self.writer), self.writer]:
            self.sync(self.devices.index(device), 1.0, 0)
        known = set(self.words_of(self.writer)) | self.summarised(self.writer) | self.forgotten_words()
        for device in self.sharing():
            assert not set(self.words_of(device)) - known, f"never sent by {device.folder.name}"

    def teardown(self):
        COUNTS["walks"] += 1
        print("So far:", dict(COUNTS))
        if not sys.exception():
            shutil.rmtree(self.folder, ignore_errors=True)


def test_three_devices_lose_nothing_and_leak_nothing(tmp_path, endpoint):
    endpoint.answer = retelling
    walks = settings(max_examples=WALKS or 4, stateful_step_count=50 if WALKS else 25, phases=[Phase.generate])
    machine = seed(int(os.environ.get("WALK_SEED", 1)))(lambda: Household(tmp_path, endpoint))
    run_state_machine_as_test(machine, settings=walks)


@pytest.mark.parametrize("order", range(WALKS or 2))
def test_a_tour_with_every_kind_of_step(tmp_path, endpoint, order):
    """Hypothesis leaves some rules out of each walk. A tour has them all, shuffled."""
    endpoint.answer = retelling
    chance = random.Random(f"{os.environ.get('WALK_SEED')} {order}")
    home, pick = Household(tmp_path, endpoint), chance.choice
    steps = [
        *4 * [lambda at: home.chat(at, pick(DAYS_AGO), pick(range(4)), pick((1, 12, 23)), pick((True, False)))],
        *2 * [lambda at: home.sync(at, pick((0.3, 0.7, 1.0)), order)],
        lambda at: home.forget(at, pick(("match", "message", "session", "day")), pick(range(99))),
        lambda at: home.private(at, pick(SUBJECTS), pick(("add", "add", "remove"))),
        lambda at: home.fork(at, pick(DAYS_AGO), pick((0, 1))),
        lambda at: home.rename(at, pick(RENAMINGS)),
        lambda at: home.give_title(at, pick(range(99))),
        lambda at: home.retention(at, pick((RETENTION_DAYS, 0))),
        lambda at: home.change_clock(at, pick(CLOCKS)),
        lambda at: home.take_over(at, pick((0.9, 1.0)), order),
        *(home.back_up, home.restore, home.merge, home.join, home.read_logs_again),
    ]
    home.set_up(by_model=order % 2, kills=order)
    for step in chance.sample(3 * steps, 3 * len(steps)):
        step(pick(range(3)))
        home.nothing_is_lost_or_doubled()
        home.what_is_forgotten_is_in_no_byte()
        home.what_is_private_reaches_nobody()
    home.settle()
    home.teardown()
