"""The files of the store, which is the truth that the site is derived from. `docs/formats.md` describes them."""
