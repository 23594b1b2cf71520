"""The dictionary of lasting facts: Markdown entries, core memory and a journal, in the layout of dsh-memory-dict.

"The original" in this package means that plugin, whose files and scores it keeps.
"""
