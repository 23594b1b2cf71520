"""The tools, defined once for every host."""
