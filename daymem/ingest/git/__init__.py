"""Reads the person's commits, and what became of them, from the repositories on this disk. `run.py` has the steps."""
