"""Better redaction reaches what is already stored, also when its log is gone."""

import shutil

import pytest
from support.claude import Session
from support.user import holders, said, tree

from daymem.core import files
from daymem.store import cleaning


def deploy(user, start):
    work = Session(start=start).user("Deploy the shop with `fly secrets set DB=hunter2abc` today.").agent("Deployed.")
    work.run("fly secrets set DB=hunter2xyz").run("source .env", ".env: line 3: hunter2env: not found", failed=True)
    work.give(user)
    shutil.rmtree(user.folder / "logs")


@pytest.mark.parametrize("days_ago", [0, 3])
def test_an_upgrade_cleans_what_older_rules_let_through(user, monkeypatch, days_ago):
    with monkeypatch.context() as older:
        older.setattr(cleaning, "RULES_VERSION", 0, raising=False)
        older.setattr(cleaning, "redact_command", lambda line, output: (line, output))
        older.setattr("daymem.core.redact.redact", lambda text: text)
        deploy(user, user.day(days_ago))
    assert all(holders(user.site, secret) for secret in ("hunter2abc", "hunter2xyz", "hunter2env"))
    monkeypatch.setattr(files, "installation_stamp", lambda: "upgraded")
    user("run")
    assert holders(user.root, "hunter2") == []
    assert user.actions(user.day(days_ago))[0][1] == "fly secrets set DB=[REDACTED]"


def test_turning_redaction_on_cleans_what_was_stored_without_it(user):
    user.add(said("2026-10-01", "hello"))
    user.configure(redact_secrets=False)
    deploy(user, "2026-10-27")
    user("run")
    assert holders(user.site, "hunter2xyz")
    user.configure(redact_secrets=True)
    user("run")
    assert holders(user.root, "hunter2") == []


def test_stored_days_are_gone_over_once_and_clean_ones_stay_as_they_are(user, monkeypatch):
    deploy(user, "2026-10-27")
    before = tree(user.root, "cache", "state.json", ".")
    (user.root / "state.json").unlink()
    user("run")
    assert tree(user.root, "cache", "state.json", ".") == before
    monkeypatch.setattr(cleaning, "_clean_day", lambda *given: pytest.fail("cleaned again"))
    user.add(said("2026-10-28", "hello"))
