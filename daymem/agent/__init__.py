"""The tools and the prompt text, defined once for every host, and the decisions that are the user's alone."""
