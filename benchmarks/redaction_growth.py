"""Whether redaction takes time in proportion to a text's length, on texts that repeat the start of a secret.

    python benchmarks/redaction_growth.py

Each line is the ratio of the times for a text and for an eighth of it. 8 is right; a pattern that backtracks gives 64.
"""

import time

import click

from daymem.core.redact_command import redact_command

IN_TEXT = ["a1", "password=", 'password="', "密码是", "_sk-", "eyJ_", "://a:", "mysql ", "a,password\n", "|a|\n|-|\n"]
IN_COMMANDS = ["secret set a=b ", "secret set a;", "$(", "-c '", '"\\', "a.env.", "source a;", "a:1"]
SHORT, REPEATS = 5_000, 3


def seconds(piece: str, length: int) -> float:
    text, times = piece * (length // len(piece)), []
    for _ in range(REPEATS):
        started = time.process_time()
        redact_command(text, f".env {text}")
        times.append(time.process_time() - started)
    return min(times)


@click.command(help=__doc__)
def main() -> None:
    for piece in IN_TEXT + IN_COMMANDS:
        click.echo(f"{seconds(piece, 8 * SHORT) / seconds(piece, SHORT):5.1f}  {piece!r}")


if __name__ == "__main__":
    main()
