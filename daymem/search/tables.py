"""The word lists, weights and date grammar that a build puts into `index.json`."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def load_tables() -> dict[str, Any]:
    """Read `data/`, and add OpenCC's table of traditional characters."""
    folder = Path(__file__).parent / "data"
    tables = {name: json.loads((folder / f"{name}.json").read_bytes()) for name in ("words", "dates", "weights")}
    variants = _simplified_forms()
    tables["words"] |= {"traditional": "".join(variants), "simplified": "".join(variants.values())}
    return tables


def _simplified_forms() -> dict[str, str]:
    import opencc

    han = [chr(code) for code in range(0x3400, 0xA000)]
    converted = opencc.OpenCC("tw2s").convert("\n".join(han)).split("\n")
    forms = {old: new for old, new in zip(han, converted, strict=True) if old != new and len(new) == 1}
    # A few simplified characters are also traditional ones (么). They stay, so folding twice changes nothing.
    simplified = set(forms.values())
    return {old: new for old, new in forms.items() if old not in simplified}
