"""Running another program, where the standard library's ways go wrong on Windows."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import psutil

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
    with TemporaryFile() as output, TemporaryFile() as errors:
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
            if process.poll() is None:
                _end_with_children(process)
        return Finished(command, process.returncode, _text_in(output), _text_in(errors))


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    """A .cmd file is run by a shell, and ending the shell alone would leave the real program running."""
    children = []
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    process.wait()
