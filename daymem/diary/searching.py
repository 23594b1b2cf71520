"""Runs a search, and turns its ranking into what a reader is shown."""

from datetime import date

from daymem.core.errors import DaymemError
from daymem.diary.reading import days_between
from daymem.diary.results import Hit, Note, Passage, Results
from daymem.search.matching import Matcher
from daymem.search.notes import rank_notes
from daymem.search.passages import Scored
from daymem.search.query import Term, distinct, parse_query
from daymem.search.rank import Ranker
from daymem.search.scores import Candidate
from daymem.search.sections import message_before, message_url
from daymem.search.shapes import Scope, SearchedNote
from daymem.search.snippets import make_snippet, marker
from daymem.search.terms import Analyser
from daymem.site.index import SiteIndex
from daymem.site.shapes import PublishedDay


def make_scope(index: SiteIndex, today: str, days: tuple[str, str], project: str, source: str) -> Scope:
    """A name that the diary does not have is an error, since no hits would look like an answer."""
    source = source.strip().lower()
    if project.strip():
        project = index.find_project(project)
    if source and source not in (sources := {unit.source.lower() for unit in index.units} - {""}):
        listed = ", ".join(sorted(sources)) or "none"
        raise DaymemError(f"There is no source {source[:60]!r}. The sources are: {listed}.")
    return Scope(today, *days, project.strip().lower(), source)


def search_site(
    index: SiteIndex, notes: list[SearchedNote], text: str, scope: Scope, by_time: bool, window: slice
) -> Results:
    analyser = Analyser(index.tables["words"])
    weights = index.tables["weights"]
    query = parse_query(text, date.fromisoformat(scope.today), index, analyser, index.tables)
    ranker = Ranker(index, query, scope, analyser, weights)
    lookup = ranker.lookup
    days = sorted(ranker.matching_days(), key=lambda candidate: candidate.day) if by_time else ranker.best_first()
    day_marker = marker(lookup.terms, analyser)
    hits = [make_hit(index, candidate, ranker.read(candidate).shown, day_marker) for candidate in days[window]]

    # A word that no day has may be in a note, just as it was typed.
    note_marker = marker(distinct(query.terms + lookup.terms), analyser)
    notes = rank_notes(notes, query, scope, note_marker)
    shown_notes = []
    for note in notes[window]:
        snippet, _ = make_snippet(note["text"], note_marker)
        shown_notes.append(Note(note["kind"], note["title"], snippet, note["url"]))
    in_notes = analyser.fold("\n".join(f"{' '.join(note['names'])} {note['text']}" for note in notes))

    recent = []
    if not days and not notes and not scope.has_filter:  # a day's title may be about anything
        recent = days_between(index, scope.first, min(scope.last, scope.today))[: int(weights["recentDays"])]
    results = Results(
        [(phrase.first, phrase.last) for phrase in query.dates], hits, recent, shown_notes, index.warnings
    )
    results.total = len(days)
    results.notes_total = len(notes)
    results.missing = tuple(word for word in lookup.missing if word not in in_notes)
    results.corrected = {term.typed: word_as_written(term, hits, analyser) for term in lookup.corrected}
    return results


def word_as_written(term: Term, hits: list[Hit], analyser: Analyser) -> str:
    """Return a marked word with the term's stem, which is all that the index has."""
    for hit in hits:
        for passage in hit.passages:
            for start, end in passage.marks:
                word = analyser.fold(passage.snippet[start:end])
                if analyser.stem(word) == term.text:
                    return word
    return term.text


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
