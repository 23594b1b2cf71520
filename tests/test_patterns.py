import importlib
import pkgutil
import re

import daymem
from daymem.core.patterns import regex
from daymem.core.redact.places import SecretContext


def patterns_in(value):
    if isinstance(value, type(regex(""))):
        yield value
    elif isinstance(value, SecretContext):
        yield value.before
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(item)


def test_a_pattern_keeps_its_flags_and_methods():
    pattern = regex("(a)b", re.IGNORECASE)
    assert pattern.sub(r"\1", "xAB") == "xA" and pattern.findall("ab AB") == ["a", "A"] and pattern.groups == 1


def test_every_pattern_compiles_although_importing_does_not_try():
    modules = [importlib.import_module(one.name) for one in pkgutil.walk_packages(daymem.__path__, "daymem.")]
    patterns = [pattern for module in modules for pattern in patterns_in(list(vars(module).values()))]
    assert len(patterns) > 200 and all(pattern.groups >= 0 for pattern in patterns)
