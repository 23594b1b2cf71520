"""The site writer. The same store gives the same bytes, so nothing here reads the clock."""
