"""A day's messages become its entry: offline at once, and by a model where the user has chosen one."""
