"""The management page. It has no script at all, so no text from a chat can ever run in it."""
