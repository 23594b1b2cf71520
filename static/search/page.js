// The search page: the question lives in the URL, and results follow the typing.
"use strict";

const TYPING_PAUSE = 90;
const PAGE_OF_HITS = 10;

const byId = (id) => document.getElementById(id);
const form = byId("search"), input = form.q, list = byId("results");
const strings = JSON.parse(form.dataset.strings);
const say = (key, values) => strings[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const siteIndex = new SiteIndex();
let limit = PAGE_OF_HITS, latestRun = 0, timer = 0;

function readUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1) || location.search);
  const dates = ["today", "from", "to"].filter((name) => /^\d{4}-\d\d-\d\d$/.test(parameters.get(name)) && Date.parse(parameters.get(name)));
  return { q: parameters.get("q") ?? "", ...Object.fromEntries(dates.map((name) => [name, parameters.get(name)])) };
}

function writeUrl() {
  const pairs = Object.entries({ ...readUrl(), q: input.value.toWellFormed?.() ?? input.value });
  history.replaceState(null, "", `#${pairs.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&")}`);
}

function marked(pieces) {
  return pieces.map(([text, isMatch]) => (isMatch ? element("mark", {}, text) : text));
}

function hitElement(hit) {
  const weekday = strings.shortWeekdayNames[weekdayOf(dayNumber(hit.date))];
  const lines = [element("b", {}, String(Number(hit.date.slice(8)))), element("span", {}, hit.date.slice(0, 7)), element("span", {}, weekday)];
  const shown = hit.snippet.map(([text]) => text).join("");
  const events = hit.events.filter((event) => !shown.includes(event)).slice(0, 2);
  const body = element(
    "div",
    {},
    element("h2", {}, element("a", { href: `days/${hit.date}.html` }, hit.title)),
    ...(shown ? [element("a", { class: "snippet", href: hit.url }, ...marked(hit.snippet))] : []),
    element("ul", { class: "events" }, ...events.map((event) => element("li", {}, event))),
  );
  return element("li", { class: "entry", "data-day": hit.date }, element("time", { class: "date-mark", datetime: hit.date }, ...lines), body);
}

function statusLine(results) {
  const dates = results.dates.map(({ from, to }) => (from === to ? from : `${from} – ${to}`)).join(", ");
  const outcome = results.hits.length ? say("found", { n: results.total }) : strings[siteIndex.cards.size ? "noMatch" : "emptyDiary"];
  return [dates && say("readAs", { dates }), siteIndex.complete ? outcome : strings.searching].filter(Boolean).join(" · ");
}

function show(status, { hits = [], recent = [], notes = [], total = 0 } = {}) {
  const titleRow = (card) => element("li", {}, element("time", {}, card.date), element("a", { href: `days/${card.date}.html` }, card.title));
  const noteRow = (note) => element("li", {}, element("a", { href: `./${note.url}` }, note.title), element("span", {}, ...marked(note.snippet)));
  byId("status").textContent = status;
  list.replaceChildren(...hits.map(hitElement));
  byId("recent").replaceChildren(...(siteIndex.complete ? recent.map(titleRow) : []));
  byId("notes").lastElementChild.replaceChildren(...notes.map(noteRow));
  byId("notes").hidden = !notes.length;
  byId("more").hidden = total <= hits.length;
  byId("warning").hidden = !siteIndex.unreadable.size;
  byId("warning").textContent = siteIndex.head ? say("missingFiles", { names: [...siteIndex.unreadable].join(", ") }) : strings.noIndex;
}

// Whatever is on show, or on its way, is no longer the answer.
function invalidate() {
  clearTimeout(timer);
  list.removeAttribute("data-done");
  return ++latestRun;
}

async function run() {
  const thisRun = invalidate(), { q, ...options } = readUrl(), { complete } = siteIndex;
  if (complete === undefined) return; // the index calls again when its first months are there
  if (!siteIndex.head || !q.trim()) show(strings.searchHelp);
  else if (lengthOf(q) > LONGEST_QUERY) show(say("tooLong", { n: LONGEST_QUERY }));
  else {
    const results = await search(siteIndex, q, { ...options, limit });
    if (thisRun !== latestRun) return;
    show(statusLine(results), results);
  }
  list.toggleAttribute("data-done", complete);
}

function typed(event) {
  if (event.isComposing) return; // half-chosen pinyin is not a question
  invalidate();
  limit = PAGE_OF_HITS;
  writeUrl();
  timer = setTimeout(run, TYPING_PAUSE);
}

function followUrl() {
  input.value = readUrl().q;
  limit = PAGE_OF_HITS;
  run();
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Escape")) return;
  const hits = [...list.children].map((hit) => hit.querySelector(".snippet") ?? hit.querySelector("a"));
  const stops = [input, ...byId("notes").querySelectorAll("a"), ...hits, ...byId("recent").querySelectorAll("a")];
  if (step) event.preventDefault();
  stops[step ? stops.indexOf(document.activeElement) + step : 0]?.focus();
}

input.addEventListener("input", typed);
input.addEventListener("compositionend", typed);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  writeUrl();
  run();
});
byId("more").addEventListener("click", () => {
  limit += 2 * PAGE_OF_HITS;
  run();
});
document.addEventListener("keydown", moveFocus);
addEventListener("hashchange", followUrl);
followUrl();
// The newest year answers first; the final answer follows when all years are there.
siteIndex.open((isFirst) => (isFirst || siteIndex.complete) && run());
