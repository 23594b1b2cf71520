"""`daymem schedule`: `daymem run` every night, by the system's own scheduler."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from daymem.core import files
from daymem.core.errors import DaymemError
from daymem.hosts import own_command
from daymem.store.folder import Store

HOUR, MINUTE = 3, 30
CRON_MARK = "# daymem"


class Task(NamedTuple):
    files: dict[Path, bytes]
    start: list[list[str]]
    stop: list[list[str]]


def default_scheduler() -> str:
    if sys.platform == "win32":
        return "windows"
    if sys.platform == "darwin":
        return "launchd"
    return "systemd" if Path("/run/systemd/system").is_dir() and shutil.which("systemctl") else "cron"


def _systemd_quote(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'


def systemd_task(store: Store) -> Task:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    command = " ".join(_systemd_quote(word) for word in own_command(store.root, "run"))
    service = f"[Unit]\nDescription=daymem\n\n[Service]\nType=oneshot\nExecStart={command}\n"
    timer = (
        "[Unit]\nDescription=daymem every night\n\n"
        f"[Timer]\nOnCalendar=*-*-* {HOUR:02}:{MINUTE}:00\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )
    control = ["systemctl", "--user"]
    return Task(
        files={folder / "daymem.service": service.encode(), folder / "daymem.timer": timer.encode()},
        start=[[*control, "daemon-reload"], [*control, "enable", "--now", "daymem.timer"]],
        stop=[[*control, "disable", "--now", "daymem.timer"]],
    )


def launchd_task(store: Store) -> Task:
    """launchd runs a calendar job that sleep made it miss; RunAtLoad covers a machine that was off."""
    path = Path.home() / "Library" / "LaunchAgents" / "daymem.nightly.plist"
    job = {
        "Label": "daymem.nightly",
        "ProgramArguments": own_command(store.root, "run"),
        "RunAtLoad": True,
        "StartCalendarInterval": {"Hour": HOUR, "Minute": MINUTE},
        "ProcessType": "Background",
    }
    return Task(
        files={path: plistlib.dumps(job)},
        start=[["launchctl", "load", str(path)]],
        stop=[["launchctl", "unload", str(path)]],
    )


def windows_task(store: Store) -> Task:
    """pythonw opens no console window."""
    program, *arguments = own_command(store.root, "run", python=str(Path(sys.executable).with_name("pythonw.exe")))
    xml = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>2020-01-01T{HOUR:02}:{MINUTE}:00</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec>
      <Command>{escape(program)}</Command>
      <Arguments>{escape(subprocess.list2cmdline(arguments))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
    path = store.root / "cache" / "task.xml"
    return Task(
        files={path: xml.encode("utf-16")},
        start=[["schtasks", "/Create", "/F", "/TN", "daymem", "/XML", str(path)]],
        stop=[["schtasks", "/Delete", "/F", "/TN", "daymem"]],
    )


TASKS = {"systemd": systemd_task, "launchd": launchd_task, "windows": windows_task}


def cron_line(store: Store) -> str:
    """cron never makes up a missed run, so this one is hourly; with nothing new it ends at once."""
    command = shlex.join(own_command(store.root, "run")).replace("%", r"\%")
    return f"{MINUTE} * * * * {command} >/dev/null 2>&1 {CRON_MARK}"


def show(store: Store, scheduler: str) -> Iterator[str]:
    if scheduler == "cron":
        yield f"# crontab\n{cron_line(store)}"
        return
    task = TASKS[scheduler](store)
    for path, data in task.files.items():
        encoding = "utf-16" if scheduler == "windows" else "utf-8"
        yield f"# {path}\n{data.decode(encoding)}"
    for command in task.start:
        yield f"# then: {shlex.join(command)}"


def install(store: Store, scheduler: str) -> None:
    if scheduler == "cron":
        _edit_crontab([cron_line(store)])
        return
    remove(store, scheduler)
    task = TASKS[scheduler](store)
    for path, data in task.files.items():
        files.write(path, data)
    for command in task.start:
        _run(command)


def remove(store: Store, scheduler: str) -> None:
    if scheduler == "cron":
        _edit_crontab([])
        return
    task = TASKS[scheduler](store)
    for command in task.stop:
        _run(command, check=False)  # it fails when nothing was installed
    for path in task.files:
        files.remove(path)


def _edit_crontab(ours: list[str]) -> None:
    listed = _run(["crontab", "-l"], check=False)
    if listed.returncode and b"no crontab" not in listed.stderr.lower():
        raise DaymemError(
            "`crontab -l` failed, so your crontab was left alone. `daymem schedule install --print` shows the line."
        )
    kept = [line for line in listed.stdout.splitlines() if not line.endswith(CRON_MARK.encode())]
    _run(["crontab", "-"], b"".join(line + b"\n" for line in [*kept, *map(os.fsencode, ours)]))


def _run(command: list[str], given: bytes = b"", check: bool = True) -> "subprocess.CompletedProcess[bytes]":
    if not shutil.which(command[0]):
        raise DaymemError(f"{command[0]} is not installed. Choose another --scheduler, or see `--print`.")
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | {"LC_ALL": "C"})
    if check and done.returncode:
        raise DaymemError(f"`{shlex.join(command)}` failed: {done.stderr.decode(errors='replace')}")
    return done
