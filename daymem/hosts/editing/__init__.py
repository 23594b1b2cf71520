"""Adds to another program's settings file, and takes the additions out again, leaving every other byte as it is."""

# The way to a value: keys of objects and positions in lists.
Place = tuple[str | int, ...]
