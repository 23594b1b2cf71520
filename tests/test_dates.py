import json
from datetime import date

import pytest
from support.date_phrases import CASES, EmptyIndex
from support.user import shared

from daymem.search import dates
from daymem.search.query import parse_query
from daymem.search.tables import load_tables
from daymem.search.terms import Analyser

ANALYSER = Analyser(load_tables()["words"])


def dates_of(case):
    query = parse_query(case["q"], date.fromisoformat(case["today"]), EmptyIndex(), ANALYSER, load_tables())
    return [{"from": str(phrase.first), "to": str(phrase.last)} for phrase in query.dates]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["q"])
def test_a_phrase_is_read_as_people_mean_it(case):
    assert dates_of(case) == case["dates"]


def test_every_shared_example_holds():
    cases = [json.loads(line) for line in shared("dates.jsonl").read_bytes().splitlines()]
    assert [dates_of(case) for case in cases] == [case["dates"] for case in cases]


@pytest.mark.parametrize(
    ("query", "today", "first", "last"),
    [
        ("上个月", "2026-01-15", "2025-12-01", "2025-12-31"),
        ("上周一", "2026-01-04", "2025-12-22", "2025-12-22"),
        ("冬天", "2024-01-15", "2023-12-01", "2024-02-29"),
        ("31号", "2026-03-15", "2026-01-31", "2026-01-31"),
        ("去年今天", "2024-02-29", "2023-02-28", "2023-02-28"),
    ],
)
def test_phrases_at_the_edges_of_months_and_years(query, today, first, last):
    assert dates_of({"q": query, "today": today}) == [{"from": first, "to": last}]


def test_no_english_rule_is_skipped_where_it_would_match(monkeypatch):
    grammar = load_tables()["dates"]
    forms = ["{}", "last {}", "in {}", "early {}", "a {} ago", "{} days ago", "{} half of may", "friday {}"]
    words = [*grammar["names"], "day", "week", "month", "year", "night", "mid", "weekend"]
    texts = [form.format(word) for form in forms for word in words]
    pieces = [dates.find_pieces(text, grammar) for text in texts]
    monkeypatch.setattr(dates, "_may_match", lambda *_: True)
    assert pieces == [dates.find_pieces(text, grammar) for text in texts]
