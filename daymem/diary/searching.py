"""Runs a search, and turns its ranking into what a reader is shown."""

from datetime import date

from daymem.core.errors import DaymemError
from daymem.diary.reading import days_between
from daymem.diary.results import Hit, Note, Passage, Results
from daymem.search.corrections import find_corrections, respelled
from daymem.search.matching import Matcher
from daymem.search.notes import RankedNote, missing_words, rank_notes
from daymem.search.passages import Scored
from daymem.search.query import distinct, parse_query
from daymem.search.rank import Ranker
from daymem.search.roles import ROLES
from daymem.search.scores import Candidate
from daymem.search.sections import message_before, message_url
from daymem.search.shapes import Scope, SearchedNote
from daymem.search.snippets import make_snippet, marker
from daymem.search.terms import Analyser
from daymem.search.titles import find_titles
from daymem.search.wording import Wording
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay


def make_scope(index: SiteIndex, today: str, days: tuple[str, str], project: str, source: str, role: str) -> Scope:
    """A name that the diary does not have is an error, since no hits would look like an answer."""
    source = source.strip().lower()
    if project.strip():
        project = index.find_project(project)
    if source and source not in (sources := {unit.source.lower() for unit in index.units} - {""}):
        listed = ", ".join(sorted(sources)) or "none"
        raise DaymemError(f"There is no source {source[:60]!r}. The sources are: {listed}.")
    role = role.strip().lower()
    if role and role not in ROLES:
        raise DaymemError('The role must be "user" or "assistant".')
    return Scope(today, *days, project.strip().lower(), source, role)


def search_site(
    index: SiteIndex, notes: list[SearchedNote], text: str, scope: Scope, by_time: bool, window: slice
) -> Results:
    analyser = Analyser(index.tables["words"])
    weights = index.tables["weights"]
    wording = Wording(index, notes, analyser, index.tables)
    ranker = make_ranker(text, scope, wording)
    if corrections := find_corrections(ranker.query, ranker.lookup, wording):
        ranker = make_ranker(respelled(text, corrections, analyser), scope, wording)
    query, lookup = ranker.query, ranker.lookup
    days = ranker.days() if by_time else ranker.best_first()
    matching = [candidate for candidate in days if not candidate.near]
    listed = sorted(matching, key=lambda candidate: candidate.day) if by_time else days
    day_marker = marker(lookup.terms, analyser)
    hits = []
    for candidate in listed[window]:
        hit = make_hit(index, candidate, ranker.read(candidate).shown, day_marker)
        hit.near, hit.lacks = candidate.near, tuple(ranker.needs.lacks(candidate.day))
        hits.append(hit)

    # A word that no day has may be in a note, just as it was typed.
    note_terms = distinct(lookup.terms + [term for term in query.terms if term.typed])
    ranked_notes = rank_notes(notes, query, ranker.needs, scope, Matcher(note_terms, analyser))
    note_marker = marker(note_terms, analyser)
    shown_notes = [make_note(match, note_marker) for match in ranked_notes[window]]

    recent = []
    if not days and not ranked_notes and not scope.has_filter:  # a day's title may be about anything
        recent = days_between(index, scope.first, min(scope.last, scope.today))[: int(weights["recentDays"])]
    results = Results(
        [(phrase.first, phrase.last) for phrase in query.dates], hits, recent, shown_notes, index.warnings
    )
    results.total = len(matching)
    results.has_every_word = not any(ranker.needs.lacks(candidate.day) for candidate in matching[:1])
    results.by_time = by_time
    results.near_total = len(days) - len(matching)
    results.notes_total = len([match for match in ranked_notes if not match.near])
    results.near_notes_total = len(ranked_notes) - results.notes_total
    results.words = tuple(word.text for word in ranker.needs.words)
    results.missing = tuple(missing_words(query, lookup, ranker.needs, ranked_notes))
    results.corrected = corrections | {term.typed: term.text for term in lookup.corrected}
    return results


def make_note(match: RankedNote, matcher: Matcher) -> Note:
    snippet, _ = make_snippet(match.note["text"], matcher)
    note = Note(match.note["kind"], match.note["title"], snippet, match.note["url"])
    note.near, note.lacks = match.near, tuple(match.lacks)
    return note


def make_ranker(text: str, scope: Scope, wording: Wording) -> Ranker:
    index, analyser, tables = wording.index, wording.analyser, wording.tables
    today = date.fromisoformat(scope.today)
    query = parse_query(text, today, index, analyser, tables, find_titles(text, today, wording))
    return Ranker(index, query, scope, analyser, tables["weights"])


def make_hit(index: SiteIndex, candidate: Candidate, shown: list[Scored], matcher: Matcher) -> Hit:
    passages = tuple(make_passage(candidate.day, match, matcher) for match in shown)
    best = passages[0] if passages else Passage("", "", "", "", [], None, None, message_url(candidate.day, None))
    parts = {
        "words": candidate.words,
        "passage": candidate.passage,
        "date": candidate.closeness,
        "recency": candidate.recency,
        "deed": candidate.change,
    }
    hit = Hit(
        date=date.fromisoformat(candidate.day),
        title=index.cards[candidate.day]["title"],
        score=round(candidate.score, 4),
        snippet=best.snippet,
        marks=best.marks,
        events=own_events(index.load_day(candidate.day), best.session),
        message=best.message,
        url=best.url,
        parts={name: round(value, 4) for name, value in parts.items()},
    )
    hit.passages = passages
    hit.session, hit.project, hit.conversation = best.session, best.project, best.conversation
    return hit


def make_passage(day: str, match: Scored, matcher: Matcher) -> Passage:
    section, message, action = match.section, match.passage.message, match.passage.action
    snippet, marks = make_snippet(match.passage.text, matcher)
    message_id = message["id"] if message else None
    action_id = action["id"] if action else None
    url = message_url(day, message or message_before(section, action))
    return Passage(section.session, section.project, section.title, snippet, marks, message_id, action_id, url)


def own_events(day: PublishedDay | None, session: str) -> list[str]:
    """Return the events of one conversation, so that a hit tells nothing of the day's other matters."""
    if not day:
        return []
    sessions = {message["id"]: message["session"] for message in day["messages"]}
    is_all = not session or set(sessions.values()) == {session}
    return [event["text"] for event in day["events"] if is_all or sessions.get(event["message"] or "") == session]
