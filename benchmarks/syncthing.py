"""Two real Syncthing instances carry a chat from device B into A's diary, and back to B's agent.

    python benchmarks/syncthing.py

Needs `syncthing` 1.x on PATH. Both listen on loopback only, and everything that would reach another host is switched
off in their configuration before they start.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

from daymem.agent.tools import call_tool
from daymem.core.files import PACKAGE

OFF = ("globalAnnounceEnabled", "localAnnounceEnabled", "relaysEnabled", "natEnabled", "crashReportingEnabled")
OPTIONS = dict.fromkeys((*OFF, "startBrowser"), "false")
OPTIONS |= {"autoUpgradeIntervalH": "0", "urAccepted": "-1", "stunKeepaliveStartS": "0", "reconnectionIntervalS": "5"}


class Device:
    def __init__(self, folder: Path) -> None:
        self.folder, self.site, self.store = folder, folder / "synced", folder / "store"
        self.site.mkdir(parents=True)
        self.environment = os.environ | {"HOME": str(folder), "DSH_HOME": str(folder / "dsh"), "STNOUPGRADE": "1"}
        generate = ["syncthing", "generate", "--home", str(folder / "st"), "--no-default-folder", "--skip-port-probing"]
        subprocess.run(generate, check=True, capture_output=True, env=self.environment)
        self.id = ElementTree.parse(folder / "st" / "config.xml").findall("device")[0].attrib["id"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def start(self, peer: "Device") -> "subprocess.Popen[bytes]":
        config = ElementTree.parse(path := self.folder / "st" / "config.xml")
        root = config.getroot()
        for name, value in (OPTIONS | {"listenAddress": self.address}).items():
            root.findall(f"options/{name}")[0].text = value
        root.findall("gui")[0].set("enabled", "false")
        ElementTree.SubElement(ElementTree.SubElement(root, "device", id=peer.id), "address").text = peer.address
        folder = ElementTree.SubElement(root, "folder", id="diary", path=str(self.site), rescanIntervalS="2")
        for device in (self, peer):
            ElementTree.SubElement(folder, "device", id=device.id)
        config.write(path)
        command = ["syncthing", "serve", "--home", str(self.folder / "st"), "--no-restart", "--no-upgrade"]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)

    def daymem(self, *arguments: object) -> None:
        command = [sys.executable, "-m", "daymem", "--data-dir", str(self.store), *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True, env=self.environment)

    def chat(self, text: str) -> None:
        (self.folder / "cat.jpg").write_bytes((PACKAGE / "demo" / "pictures" / "cat.jpg").read_bytes())
        row = {"time": "2026-10-27T15:00:00+08:00", "role": "user", "text": text, "images": ["cat.jpg"]}
        (self.folder / "chat.jsonl").write_text(json.dumps(row), encoding="utf-8")
        self.daymem("ingest", self.folder / "chat.jsonl")
        self.daymem("run")

    def files(self) -> dict[str, bytes]:
        paths = [path for path in self.site.rglob("*") if path.is_file()]
        return {path.relative_to(self.site).as_posix(): path.read_bytes() for path in paths}


def wait_for(step: str, condition: Callable[[], bool]) -> None:
    start = time.monotonic()
    while time.monotonic() - start < 120:
        try:
            if condition():
                print(f"{time.monotonic() - start:5.1f} s  {step}")
                return
        except FileNotFoundError:  # Syncthing renamed a file while it was being read
            pass
        time.sleep(0.3)
    sys.exit(f"Failed: {step}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.environ["DSH_HOME"] = str(Path(scratch) / "dsh")
        a, b = Device(Path(scratch) / "a"), Device(Path(scratch) / "b")
        for process in (a.start(b), b.start(a)):
            stack.callback(process.wait)
            stack.callback(process.terminate)

        def in_step() -> bool:
            return a.files() == b.files()

        a.daymem("config", "set", "siteDir", a.site)
        a.chat("台式机上修好了热水器")
        wait_for("A's diary reaches B", in_step)
        b.daymem("join", b.site)
        b.chat("笔记本上订了去杭州的车票")
        wait_for("B's chat reaches A", in_step)
        a.daymem("run")
        wait_for("the merged diary reaches B", in_step)
        b.daymem("run")
        wait_for("B's folder is empty on both", lambda: in_step() and not any("devices/" in name for name in a.files()))
        answer = call_tool(b.store, None, "memory_read", {"date": "2026-10-27", "level": 3})
        wait_for("B's agent reads both chats", lambda: "热水器" in answer.text and answer.text.count("车票") == 1)
        wait_for(
            "there is no conflict file", lambda: not any("sync-conflict" in name for name in a.files() | b.files())
        )


if __name__ == "__main__":
    main()
