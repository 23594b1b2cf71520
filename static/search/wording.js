// Twin of daymem/search/wording.py.
"use strict";

const MOST_UNITS_READ = 6;

const isAllAscii = (text) => /^[\0-\x7f]*$/.test(text);

class Wording {
  constructor(index, notes, analyser, tables) {
    Object.assign(this, { index, analyser, tables, notes: notes.map((note) => [...note.names, note.text].join("\n")) });
  }

  get foldedNotes() {
    return (this.madeFoldedNotes ??= this.notes.map((note) => this.analyser.foldWithJoints(note)));
  }

  async textsWith(terms) {
    const postings = terms.map((term) => this.index.lookup(term));
    const ranked = Array.from(unitsWithAll(postings), (number) => ({ ...this.index.units[number], count: Math.min(...postings.map((counts) => counts.get(number))) }));
    ranked.sort((left, right) => right.count - left.count || compare(right.day, left.day) || right.place - left.place);
    const sections = await Promise.all(ranked.slice(0, MOST_UNITS_READ).map(async (unit) => {
      const day = await this.index.loadDay(unit.day);
      return day && (day.sections ??= daySections(day, this.tables.weights))[unit.place];
    }));
    return sections.filter(Boolean).map((section) => section.passages.map((passage) => passage.text).join("\n"));
  }

  termsOf(words) {
    const terms = this.analyser.spacedWords(words).map((word) => this.analyser.wordTerms(word)[0]);
    for (const run of this.analyser.runs(words).map(characters)) terms.push(...(run.length > 1 ? pairwise(run).map((pair) => pair.join("")) : run));
    return terms;
  }

  async textsSaying(words) {
    let whole = escaped(words);
    if (isAllAscii(words)) whole = String.raw`(?<![a-z0-9])${whole}(?![a-z0-9]|\.[0-9])`;
    const texts = [...(await this.textsWith(this.termsOf(words))), ...this.notes].map(squeeze);
    return texts.filter((text) => this.analyser.foldWithJoints(text).search(whole) >= 0);
  }
}
