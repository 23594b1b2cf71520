"""Logs of real working days at their real size, made from `../shared/work/person-a`."""

import json
import re
import tarfile
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase

PERSON = Path(__file__).parents[2] / "shared" / "work" / "person-a"
ROUNDS_IN_A_YEAR, DAYS_IN_A_ROUND = 11, 42  # person-a works on 33 days of 42, so a year has 363 working days
REAL_SIZE = 6  # times that of the trimmed logs
FILLER = '   212\tif err := store.Save(ctx, checkpoint); err != nil { return fmt.Errorf("save: %w", err) }\n'
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIME = re.compile(r'(?<="timestamp":)( ?")(\d{4}-\d\d-\d\d)')
NAME = re.compile(r"\b[A-Za-z]+[a-z][A-Z][a-z]+\b|\b[a-z]+_[a-z]+(?=\.go\b)")


def unpack(folder: Path) -> Path:
    with tarfile.open(PERSON / "projects.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "projects"


def zone() -> str:
    return (PERSON / "timezone").read_text(encoding="utf-8").strip()


def in_round(text: str, number: int) -> str:
    """Earlier by so many rounds, and with other ids."""

    def earlier(match: re.Match[str]) -> str:
        return f"{match[1]}{datetime.fromisoformat(match[2]) - timedelta(DAYS_IN_A_ROUND * number):%Y-%m-%d}"

    text = UUID.sub(lambda match: str(uuid.uuid5(uuid.UUID(match[0]), str(number))), text)
    return TIME.sub(earlier, text.replace("toolu_", f"toolu_{number}"))


def _renamed(row: dict, suffix: str) -> None:
    """Other names for functions and files, so that the vocabulary grows."""
    for block in _blocks(row):
        for holder, key in ((block, "text"), (block.get("input"), "file_path"), (block.get("input"), "command")):
            if isinstance(holder, dict) and isinstance(holder.get(key), str):
                holder[key] = NAME.sub(lambda match: match[0] + suffix, holder[key])


def _blocks(row: dict) -> list[dict]:
    content = row.get("message", {}).get("content")
    return content if isinstance(content, list) else []


def padded(text: str, suffix: str) -> Iterator[str]:
    rows = [json.loads(line) for line in text.split("\n") if line.strip()]
    results = [result for row in rows for result in _blocks(row) if result.get("type") == "tool_result"]
    results = [result for result in results if isinstance(result.get("content"), str) and not result.get("is_error")]
    for result in results:
        result["content"] += "\n" + FILLER * ((REAL_SIZE - 1) * len(text) // len(results) // len(FILLER))
    for row in rows:
        _renamed(row, suffix)
        yield json.dumps(row, ensure_ascii=False) + "\n"


def write_year(person: Path, folder: Path, rounds: int = ROUNDS_IN_A_YEAR) -> Path:
    for log in sorted(person.rglob("*.jsonl")):
        for number in range(rounds):
            target = folder / in_round(log.relative_to(person).as_posix(), number)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("w", encoding="utf-8") as file:
                suffix = ascii_lowercase[number] if number else ""
                file.writelines(padded(in_round(log.read_text(encoding="utf-8"), number), suffix))
    return folder


class LiveLog:
    """Today's session, in person-a's words. A turn is a prompt, two comments, four calls and an answer."""

    def __init__(self, person: Path, path: Path, megabytes: int, messages: int) -> None:
        rows = [json.loads(line) for log in sorted(person.rglob("*.jsonl")) for line in log.open(encoding="utf-8")]
        rows = [row for row in rows if not row.get("isSidechain") and not row.get("isMeta")]
        texts = [row.get("message", {}).get("content") for row in rows if row.get("type") == "user"]
        blocks = [block for row in rows if row.get("type") == "assistant" for block in _blocks(row)]
        said = [block["text"] for block in blocks if block["type"] == "text" and block["text"].strip()]
        self._prompts = cycle(text for text in texts if isinstance(text, str) and text[:1].isalpha())
        self._comments = cycle(text for text in said if len(text) < 300)
        self._answers = cycle(text for text in said if len(text) >= 300)
        self._calls = cycle(
            block for block in blocks if block.get("name") in ("Read", "Edit", "Bash", "Grep", "TodoWrite")
        )
        turns = messages // 4
        self._output = FILLER * (megabytes * 10**6 // (4 * turns) // len(FILLER))
        self._time = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        self.path, self._session, self._count = path, str(uuid.uuid5(uuid.NAMESPACE_URL, path.name)), 0
        path.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(turns):
            self.add_turn()

    def add_turn(self) -> None:
        rows = [self._row("user", next(self._prompts))]
        for step in range(4):
            if step % 2 == 0:
                rows.append(self._row("assistant", [{"type": "text", "text": next(self._comments)}]))
            call = next(self._calls) | {"id": f"toolu_{self._session}_{self._count}"}
            output = "Todos have been modified." if call["name"] == "TodoWrite" else self._output
            rows.append(self._row("assistant", [call]))
            rows.append(self._row("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": output}]))
        rows.append(self._row("assistant", [{"type": "text", "text": next(self._answers)}]))
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(rows)

    def _row(self, kind: str, content: object) -> str:
        self._time, self._count = self._time + timedelta(seconds=1), self._count + 1
        row = {"type": kind, "uuid": str(uuid.uuid5(uuid.UUID(self._session), str(self._count)))}
        row |= {"sessionId": self._session, "cwd": "/home/dev/cli", "gitBranch": "main"}
        return json.dumps(row | {"timestamp": self._time.isoformat(), "message": {"content": content}}) + "\n"
