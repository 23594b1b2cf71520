"""The key that a nightly run needs, without the shell's variables."""

import os
import subprocess
import sys

import pytest
from support.model import Endpoint
from support.user import holders, said

from daymem.core.api_keys import keys_file

KEY = "made-up-key-0123456789"


@pytest.fixture
def user(user, endpoint):
    user.use_model(endpoint, api_key_env="MODEL_KEY")
    user("ingest", user.chat_file(said(user.day(1), "昨天修好了热水器")))
    return user


@pytest.mark.parametrize("typed", [KEY, f"\ufeff {KEY}\r\n"])
def test_a_kept_key_is_used_for_its_endpoint_alone_and_is_in_no_folder_that_is_copied(user, endpoint, typed):
    assert "daymem keys set" in user("run", fails=True).stderr
    assert KEY not in user("keys", "set", typed=typed).output + user("keys").output
    user("run")
    assert endpoint.headers[0]["authorization"] == f"Bearer {KEY}" and holders(user.root, KEY) == []
    assert sys.platform == "win32" or not (keys_file().stat().st_mode | keys_file().parent.stat().st_mode) & 0o077
    other = Endpoint()
    user.use_model(other, api_key_env=None)
    user("distill", user.day(1), "--force")
    other.close()
    assert KEY not in str(other.headers[0])
    user("keys", "remove", endpoint.url)
    assert holders(keys_file().parent, KEY) == []


def test_the_variable_outranks_the_kept_key(user, endpoint, monkeypatch):
    user("keys", "set", typed=KEY)
    monkeypatch.setenv("MODEL_KEY", "newer")
    user("run")
    assert endpoint.headers[0]["authorization"] == "Bearer newer"


def test_what_is_no_key_or_would_be_copied_with_the_store_is_refused(user, monkeypatch):
    for typed in ("", "密钥", "two\nlines", "Bearer key"):
        assert "not an API key" in user("keys", "set", typed=typed, fails=True).stderr
    user.configure(site_dir=str(keys_file().parent))
    assert "be copied with it" in user("keys", "set", typed=KEY, fails=True).stderr and not keys_file().exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it runs the line that cron would")
def test_the_scheduled_run_has_the_key_of_the_shell_that_scheduled_it(user, endpoint, stand_in, monkeypatch, tmp_path):
    stand_in("crontab", f'[ "$1" = -l ] || cat > "{tmp_path}/crontab"')
    assert "no API key yet" in user("schedule", "install", "--scheduler", "cron").stdout
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "my settings"))
    assert str(keys_file()) in user("schedule", "install", "--scheduler", "cron").stdout
    line = (tmp_path / "crontab").read_text("utf-8")
    subprocess.run(["/bin/sh", "-c", line.split(" ", 5)[5]], env={"HOME": os.environ["HOME"]}, check=True)
    assert KEY not in line and endpoint.headers[0]["authorization"] == f"Bearer {KEY}"
