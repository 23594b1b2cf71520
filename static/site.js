// What every script needs of the site: its data files, today's date, and elements made from text.
"use strict";

const SITE_FORMAT = 3;
const siteRoot = document.documentElement.dataset.root;

// Each .js twin of a JSON file is one call of this function.
function daymemLoaded(data) {
  document.currentScript.loadedData = data;
}

// A page on file:// may not fetch, but may load a classic script. It reads one anew only under a new address.
let freshLoads = 0;
function loadScriptTwin(name, isFresh) {
  return new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = siteRoot + name.replace(/\.json$/, ".js") + (isFresh ? `?${Date.now()}-${++freshLoads}` : "");
    script.onload = script.onerror = () => {
      script.remove();
      resolve(script.loadedData);
    };
    document.head.append(script);
  });
}

// A server that compares dates cannot tell two builds of one second apart, so `isFresh` does not ask it to.
function fetchJson(name, isFresh) {
  return fetch(siteRoot + name, { cache: isFresh ? "reload" : "no-cache" }).then((response) => response.json()).catch(() => null);
}

// Null if the file is missing, half there or of another format.
async function loadData(name, isFresh = false) {
  const data = await (location.protocol === "file:" ? loadScriptTwin(name, isFresh) : fetchJson(name, isFresh));
  return data?.format === SITE_FORMAT ? data : null;
}

function siteToday() {
  const hoursLate = Number(document.documentElement.dataset.startsAt ?? 0);
  const options = { timeZone: document.documentElement.dataset.zone, year: "numeric", month: "2-digit", day: "2-digit" };
  const parts = new Intl.DateTimeFormat("en", options).formatToParts(Date.now() - hoursLate * 3600_000);
  return ["year", "month", "day"].map((type) => parts.find((part) => part.type === type).value).join("-");
}

// Children that are strings become text, never markup.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A page that the back/forward cache has kept may show what has since been forgotten.
addEventListener("pageshow", (event) => event.persisted && location.reload());
