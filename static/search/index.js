// Twin of daymem/site/index_files.py and daymem/diary/searching.py:
// the site's index, loaded newest month first, and `search` on what has arrived.
"use strict";

const MONTHS_AT_ONCE = 12;
const isFileOfADay = (name) => /\d{4}-\d\d-\d\d/.test(name);

class SiteIndex {
  // `earlier` is the index of the build before, whose files need not be loaded again if they are the same.
  constructor(earlier) {
    this.reusable = earlier?.loaded;
    this.loaded = new Map();
    this.cards = new Map();
    this.shards = [];
    this.units = [];
    this.days = new Map();
    this.unreadable = new Set();
  }

  // Calls `progress` after each batch of months, the last time with `complete` set.
  async open(progress) {
    const newest = await this.addShard("index.json");
    const head = newest ?? (await this.addShard("index/spare.json"));
    this.hash = newest?.hash;
    this.hashes = head?.build;
    const [tables, notes] = await Promise.all([this.read("index/tables.json"), head?.site.hasNotes && this.read("notes.json")]);
    this.head = tables && head;
    this.tables = tables;
    const waiting = [...(this.head?.files ?? [])];
    if (this.head) this.analyser = new Analyser(tables.words);
    this.notes = notes?.notes ?? [];
    for (let isFirst = true; !this.complete; isFirst = false) {
      const names = waiting.splice(0, waiting.filter(isFileOfADay).length + MONTHS_AT_ONCE);
      await Promise.all(names.map((name) => this.addShard(name)));
      this.complete = waiting.length === 0;
      await progress(isFirst);
    }
  }

  // Whether a build has ended since this index was opened.
  async isOutdated() {
    const newest = await loadData("index.json", true);
    return Boolean(newest) && newest.hash !== this.hash;
  }

  // Null unless the file is the one that the index names. A build keeps that under previous/ until it has ended.
  async read(name, hash = this.hashes?.[name]) {
    const fitting = (data) => (!hash || data?.hash === hash ? data : null);
    let data = (hash && fitting(this.reusable?.get(name))) || fitting(await loadData(name, Boolean(this.reusable)));
    if (/^[0-9a-f]{12}$/.test(hash)) data ??= fitting(await loadData(name, true)) ?? fitting(await loadData(`previous/${hash}.json`, true));
    if (data) this.loaded.set(name, data);
    else this.unreadable.add(name);
    return data;
  }

  async addShard(name) {
    const shard = await this.read(name);
    if (!shard) return null;
    const start = this.units.length;
    for (const card of shard.days) {
      this.cards.set(card.date, card);
      card.units.forEach(([length, messages, project, source], place) => this.units.push({ day: card.date, place, length, messages, project, source }));
    }
    this.shards.push({ terms: shard.terms, start, end: this.units.length });
    return shard;
  }

  lookup(term, prefix = false) {
    const first = firstOf(term, 1);
    return findPostings(this.shards.map(({ terms, start, end }) => ({ text: terms[first] ?? "", start, end })), term, prefix);
  }

  wordsStarting(letter) {
    return new Set(this.shards.flatMap((shard) => wordsIn(shard.terms[letter] ?? "", letter)));
  }

  loadDay(day) {
    if (!this.days.has(day)) this.days.set(day, this.readDay(day));
    return this.days.get(day);
  }

  // A long day in progress has its earlier messages and actions in parts.
  async readDay(day) {
    const data = await this.read(`data/${day}.json`, this.cards.get(day).file);
    if (!data?.parts) return data;
    const parts = await Promise.all(data.parts.map((hash) => this.read(`data/${day}-${hash}.json`, hash)));
    if (parts.includes(null)) return null;
    const joined = (key) => [...parts, data].flatMap((part) => part[key] ?? []);
    return { ...data, messages: joined("messages"), actions: joined("actions") };
  }
}

async function search(index, text, options = {}) {
  const { limit = 10, today = siteToday(), from, to, project = "", source = "", order = "score", signal } = options;
  const scope = { today, first: from ?? "0001-01-01", last: to ?? "9999-12-31", project: project.toLowerCase(), source: source.toLowerCase() };
  const { analyser, tables } = index;
  const wording = (index.wording ??= new Wording(index, index.notes, analyser, tables));
  let ranker = await makeRanker(text, scope, wording, signal);
  const corrections = await findCorrections(ranker.query, ranker.lookup, wording, signal);
  if (corrections.size) ranker = await makeRanker(respelled(text, corrections, analyser), scope, wording, signal);
  const { query, lookup } = ranker;
  const days = order === "time" ? await ranker.days() : await ranker.bestFirst();
  const matching = days.filter((candidate) => !candidate.near);
  const listed = order === "time" ? matching.sort((left, right) => compare(left.day, right.day)) : days;
  const dayMarker = marker(lookup.terms, analyser);
  const hits = [];
  for (const [at, { shown }] of (await ranker.readAll(listed.slice(0, limit))).entries()) {
    await letTypingThrough(signal);
    const { day, near } = listed[at];
    hits.push({ ...makeHit(index, listed[at], shown, dayMarker), near, lacks: ranker.needs.lacks(day) });
  }

  const noteTerms = distinct([...lookup.terms, ...query.terms.filter((term) => term.typed)]);
  const notes = rankNotes(index.notes, query, ranker.needs, scope, new Matcher(noteTerms, analyser));
  const noteMarker = marker(noteTerms, analyser);
  return {
    dates: query.dates.map((phrase) => ({ from: isoDay(phrase.first), to: isoDay(phrase.last) })),
    hits,
    total: matching.length,
    hasEveryWord: !matching.length || !ranker.needs.lacks(matching[0].day).length,
    nearTotal: days.length - matching.length,
    hasMore: Math.max(listed.length, notes.length) > limit,
    missing: missingWords(query, lookup, ranker.needs, notes),
    corrected: Object.fromEntries([...corrections, ...lookup.corrected.map((term) => [term.typed, term.text])]),
    recent: days.length || notes.length || hasFilter(scope) ? [] : recentDays(index, scope),
    notes: notes.slice(0, limit).map((note) => ({ ...note, snippet: makeSnippet(note.text, noteMarker) })),
    notesTotal: notes.filter((note) => !note.near).length,
  };
}

async function makeRanker(text, scope, wording, signal) {
  const { index, analyser, tables } = wording, today = dayNumber(scope.today);
  const query = parseQuery(text, today, index, analyser, tables, await findTitles(text, today, wording));
  return new Ranker(index, query, scope, analyser, tables.weights, signal);
}

function recentDays(index, { first, last, today }) {
  const days = [...index.cards.keys()].filter((day) => first <= day && day <= last && day <= today);
  return days.sort().reverse().slice(0, index.tables.weights.recentDays).map((day) => index.cards.get(day));
}

function makeHit(index, { day, score }, shown, matcher) {
  const passages = shown.map(({ section, passage }) => ({
    session: section.session,
    project: section.project,
    conversation: section.title,
    snippet: makeSnippet(passage.text, matcher),
    action: passage.action?.id,
    url: messageUrl(day, passage.message ?? messageBefore(section, passage.action)),
  }));
  return { date: day, title: index.cards.get(day).title, score, passages };
}
