"""Running another program, where the standard library's ways go wrong on Windows."""

import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

AGENT_SETUPS = tomllib.loads((Path(__file__).parent / "data/agents.toml").read_text(encoding="utf-8"))
Finished = subprocess.CompletedProcess[str]


@contextmanager
def empty_folder() -> Iterator[Path]:
    """Make a folder for a program to run in, so that it finds no project's files or settings."""
    with TemporaryDirectory(prefix="daymem-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def run_program(
    command: list[str], folder: Path, environment: Mapping[str, str], timeout: float, stdin: bytes = b""
) -> Finished | None:
    """Return None if its time ran out. It prints to files, since a child that outlives it would hold a pipe open."""
    text_file = partial(TemporaryFile, "w+", encoding="utf-8", errors="replace", newline="")
    with text_file() as output, text_file() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # only Windows has it
        )
        try:
            process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:  # a .cmd file is run by a shell, whose end would leave the real program running
                children = []
                with suppress(psutil.Error):
                    children = psutil.Process(process.pid).children(recursive=True)
                for running in (process, *children):
                    with suppress(psutil.Error):
                        running.kill()
                process.wait()
        output.seek(0)
        errors.seek(0)
        return Finished(command, process.returncode, output.read(), errors.read())
