"""What a site holds and where, for its writer and its readers alike. `docs/formats.md` describes it."""
