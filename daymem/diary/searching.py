"""From a ranking to what a reader is shown."""

from datetime import date

from daymem.core.errors import DaymemError
from daymem.diary.reading import days_between
from daymem.diary.results import Day, Hit, Note, Passage, Results
from daymem.search.matching import Matcher
from daymem.search.notes import rank_notes
from daymem.search.query import Term, distinct, parse_query
from daymem.search.rank import Ranker, Shown
from daymem.search.scores import Candidate
from daymem.search.sections import message_before, message_url, own_events
from daymem.search.shapes import Scope, SearchedNote
from daymem.search.snippets import make_snippet, marker
from daymem.search.terms import Analyser
from daymem.site.index import SiteIndex


def make_scope(index: SiteIndex, today: str, days: tuple[str, str], project: str, source: str) -> Scope:
    """A name that the diary does not have is an error, since no hits would look like an answer."""
    source = source.strip().lower()
    if index.analyser.is_format_1:
        return Scope(today, *days, project.strip().lower(), source)
    if project.strip():
        project = index.find_project(project)
    if source and source not in (sources := {unit.source.lower() for unit in index.units} - {""}):
        raise DaymemError(
            f"There is no source {source[:60]!r}. The sources are: {', '.join(sorted(sources)) or 'none'}."
        )
    return Scope(today, *days, project.strip().lower(), source)


def search_site(
    index: SiteIndex, notes: list[SearchedNote], text: str, scope: Scope, by_time: bool, window: slice
) -> Results:
    analyser, weights = index.analyser, index.head["weights"]
    query = parse_query(text, date.fromisoformat(scope.today), index, analyser, index.head)
    ranker = Ranker(index, query, scope, analyser, weights)
    days = sorted(ranker.matching_days(), key=lambda one: one.day) if by_time else ranker.best_first()
    found, marks = ranker.found, marker(ranker.found.terms, analyser)
    hits = [_hit(index, one, ranker.read(one).shown, marks) for one in days[window]]
    # A word that no day has may be in a note, just as it was typed.
    asked = query._replace(terms=distinct(query.terms + found.terms))
    notes = [] if scope.project or scope.source else rank_notes(notes, asked, (scope.first, scope.last), analyser)
    note_marks = marker(asked.terms, analyser)
    recent = [] if days or notes else _recent(index, scope)[: weights["recentDays"]]
    shown = [Note(one["kind"], one["title"], _snippet(one["text"], note_marks)[0], one["url"]) for one in notes[window]]
    results = Results([(one.first, one.last) for one in query.dates], hits, recent, shown, index.warnings)
    results.total, results.notes_total = len(days), len(notes)
    in_notes = analyser.fold("\n".join(f"{' '.join(note['names'])} {note['text']}" for note in notes))
    results.missing = tuple(word for word in found.missing if word not in in_notes)
    results.corrected = {term.typed: _as_written(term, hits, analyser) for term in found.corrected}
    return results


def _recent(index: SiteIndex, scope: Scope) -> list[Day]:
    """None under a filter: a day's title may be about anything."""
    return [] if scope.project or scope.source else days_between(index, scope.first, min(scope.last, scope.today))


def _as_written(term: Term, hits: list[Hit], analyser: Analyser) -> str:
    """The index has only its stem."""
    words = [analyser.fold(one.snippet[start:end]) for hit in hits for one in hit.passages for start, end in one.marks]
    return next((word for word in words if analyser.stem(word) == term.text), term.text)


def _hit(index: SiteIndex, candidate: Candidate, shown: list[Shown], marks: Matcher) -> Hit:
    day = index.load_day(candidate.day)
    passages = tuple(_passage(candidate.day, one, marks) for one in shown)
    best = passages[0] if passages else Passage("", "", "", "", [], None, None, message_url(candidate.day, None))
    parts = {"words": candidate.words, "passage": candidate.passage}
    parts |= {"date": candidate.closeness, "recency": candidate.recency, "deed": candidate.deed}
    hit = Hit(
        date=date.fromisoformat(candidate.day),
        title=index.cards[candidate.day]["title"],
        score=round(candidate.score, 4),
        snippet=best.snippet,
        marks=best.marks,
        events=own_events(day, best.session) if day else [],
        message=best.message,
        url=best.url,
        parts={name: round(value, 4) for name, value in parts.items()},
    )
    hit.passages, hit.session, hit.project, hit.conversation = passages, best.session, best.project, best.conversation
    return hit


def _passage(day: str, shown: Shown, marks: Matcher) -> Passage:
    section, (text, _, message, action) = shown
    url = message_url(day, message or message_before(section, action))
    ids = message["id"] if message else None, action["id"] if action else None
    return Passage(section.session, section.project, section.title, *_snippet(text, marks), *ids, url)


def _snippet(text: str, marks: Matcher) -> tuple[str, list[tuple[int, int]]]:
    """As one text, and the slices of it that are marked."""
    snippet, slices = "", []
    for piece, marked in make_snippet(text, marks):
        if marked:
            slices.append((len(snippet), len(snippet) + len(piece)))
        snippet += piece
    return snippet, slices
