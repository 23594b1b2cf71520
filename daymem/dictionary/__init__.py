"""What is true, beside what happened: Markdown entries, core memory and a journal, in dsh-memory-dict's layout."""
