"""Opening a page in the person's browser."""

import os
import sys
from pathlib import Path

import click


def open_page(path: Path) -> None:
    """Windows gets the path itself: it does not decode the percent signs that Chinese has in a `file:` address."""
    if sys.platform == "win32":
        os.startfile(path.absolute())
    else:
        click.launch(path.absolute().as_uri())
