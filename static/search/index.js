// Twin of daymem/diary/: the site's index, loaded newest month first, and `search` on what has arrived.
"use strict";

const MONTHS_AT_ONCE = 12;

class SiteIndex {
  constructor() {
    this.cards = new Map();
    this.shards = [];
    this.days = new Map();
    this.unreadable = new Set();
  }

  // Calls `progress` after each batch of months, the last time with `complete` set.
  async open(progress) {
    this.head = (await this.addShard("index.json")) ?? (await this.addShard("index/spare.json"));
    const files = this.head?.files ?? [];
    if (this.head) this.analyser = new Analyser(this.head.words);
    this.notes = (this.head?.site.hasNotes && (await this.read("notes.json"))?.notes) || [];
    for (let at = 0; at === 0 || at < files.length; at += MONTHS_AT_ONCE) {
      await Promise.all(files.slice(at, at + MONTHS_AT_ONCE).map((name) => this.addShard(name)));
      this.complete = at + MONTHS_AT_ONCE >= files.length;
      await progress(at === 0);
    }
  }

  async read(name) {
    const data = await loadData(name);
    if (!data) this.unreadable.add(name);
    return data;
  }

  async addShard(name) {
    const shard = await this.read(name);
    if (!shard) return null;
    this.shards.push({ terms: shard.terms, days: new Map(shard.days.map((card) => [Number(card.date.slice(8)), card.date])) });
    for (const card of shard.days) this.cards.set(card.date, card);
    return shard;
  }

  lookup(terms) {
    return terms.map((term) => {
      const counts = new Map(), first = characters(term.text)[0];
      for (const shard of term.kind === "pair" ? [] : this.shards) {
        for (const [number, count] of findPostings(shard.terms[first] ?? "", term.text, term.kind === "prefix")) {
          const day = shard.days.get(number);
          if (day) counts.set(day, (counts.get(day) ?? 0) + count);
        }
      }
      return counts;
    });
  }

  loadDay(day) {
    if (!this.days.has(day)) this.days.set(day, this.read(`data/${day}.json`));
    return this.days.get(day);
  }
}

async function search(index, text, { limit = 10, today = siteToday(), from = "0001-01-01", to = "9999-12-31" } = {}) {
  const { analyser, head } = index, allowed = [from, to];
  const query = parseQuery(text, dayNumber(today), analyser, head);
  const { candidates, terms } = await rank(index, query, today, allowed, limit, analyser, head.weights);
  const hits = candidates.slice(0, limit).map(({ day, score, best }) => ({
    ...index.cards.get(day),
    score,
    snippet: best ? makeSnippet(best.text, terms, analyser) : [],
    url: messageUrl(day, best?.message),
  }));
  const days = hits.length ? [] : [...index.cards.keys()].filter((day) => from <= day && day <= to && day <= today);
  const notes = rankNotes(index.notes, { ...query, terms }, allowed, analyser);
  return {
    dates: query.dates.map((phrase) => ({ from: isoDay(phrase.first), to: isoDay(phrase.last) })),
    hits,
    total: candidates.length,
    recent: days.sort().reverse().slice(0, head.weights.recentDays).map((day) => index.cards.get(day)),
    notes: notes.map((note) => ({ ...note, snippet: makeSnippet(note.text, terms, analyser) })),
  };
}
