"""Terms, date phrases, postings and ranking. Pure: nothing here touches a site.

`static/search/` holds the browser's twin of each module that it needs, with the same functions in the same order.
Word lists, weights and the date grammar are data (`data/`), which a site carries to both in `index/tables.json`.
"""
