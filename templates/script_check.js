// Says when a script has not run to its end. publish/scripts.py joins these lines, so a comment needs one of its own.
"use strict";

// The names of the first script that "page" or "search" needs and cannot use, or of two that do not belong together.
function faultyScripts(purpose) {
  const needed = purpose === "search" ? /static\/(site|search\/\w+)\.js$/ : /static\/(site|diary)\.js$/;
  const scripts = [...document.scripts].filter((script) => needed.test(script.src));
  const nameOf = (script) => script.src.match(needed)[0];
  const unfinished = scripts.find((script) => !script.dataset.release);
  if (unfinished) return [nameOf(unfinished)];
  const odd = scripts.find((script) => script.dataset.release !== scripts[0].dataset.release);
  return odd ? [scripts[0], odd].map(nameOf) : [];
}

function showNotice(kind, names = []) {
  const id = kind === "search" ? "warning" : "notice";
  const notice = document.getElementById(id) ?? document.createElement("p");
  const textContent = document.getElementById("script-check").dataset[kind].replace("{names}", names.join(", "));
  Object.assign(notice, { id, textContent, className: "warning", role: "alert", hidden: false });
  if (!notice.isConnected) (document.querySelector("main") ?? document.body).prepend(notice);
}

addEventListener("DOMContentLoaded", () => {
  const purpose = document.getElementById("search") && faultyScripts("search").length ? "search" : "page";
  if (faultyScripts(purpose).length) showNotice(purpose, faultyScripts(purpose));
  if (purpose === "search") document.getElementById("results")?.toggleAttribute("data-done", true);
});
