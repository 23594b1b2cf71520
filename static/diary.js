// What the pages gain with JavaScript. All of them read without it.
"use strict";

function setUpLightbox() {
  const box = document.querySelector(".lightbox");
  const links = [...document.querySelectorAll("a.picture")];
  const pictures = links.filter((link, at) => links.findIndex((other) => other.href === link.href) === at);
  let current = 0;

  function show(at) {
    current = (at + pictures.length) % pictures.length;
    const link = pictures[current], caption = link.firstElementChild.alt;
    const text = caption === box.ariaLabel ? "" : caption;
    box.querySelector("figure").replaceChildren(element("img", { src: link.href, alt: caption }), element("figcaption", {}, text));
    box.querySelector("[data-link=original]").href = link.href;
    box.querySelector("[data-link=message]").href = link.dataset.message ?? `#${link.closest(".message").id}`;
    if (!box.open) box.showModal();
  }

  for (const link of links) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      show(pictures.findIndex((other) => other.href === link.href));
    });
  }
  box.addEventListener("click", ({ target }) => (target.dataset.step ? show(current + Number(target.dataset.step)) : box.close()));
  box.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") show(current + (key === "ArrowLeft" ? -1 : 1));
  });
}

function setUpKeys() {
  document.addEventListener("keydown", (event) => {
    const busy = event.target.closest("input, dialog, .table") || event.altKey || event.ctrlKey || event.metaKey;
    if (busy || (event.shiftKey && event.key !== "/")) return;
    const selector = { ArrowLeft: "a[rel=prev]", ArrowRight: "a[rel=next]", "/": ".ask input" }[event.key];
    const target = selector && document.querySelector(selector);
    if (event.key !== "/") return target?.click();
    event.preventDefault();
    if (target) target.focus();
    else location.href = `${siteRoot}search.html`;
  });
}

function unfoldWhenNeeded() {
  const unfold = (selector) => document.querySelectorAll(selector).forEach((details) => (details.open = true));
  const unfoldTarget = () => document.getElementById(location.hash.slice(1))?.querySelector(":scope > .prose > details")?.setAttribute("open", "");
  addEventListener("hashchange", unfoldTarget);
  addEventListener("beforeprint", () => unfold("details"));
  unfoldTarget();
}

// The question goes after "#", which a browser never sends to a server.
function askFromHome() {
  document.querySelector(".ask[action]")?.addEventListener("submit", (event) => {
    event.preventDefault();
    location.href = `search.html#q=${encodeURIComponent(event.target.q.value)}`;
  });
}

function markExpiredFacts() {
  for (const fact of document.querySelectorAll("[data-ends]")) {
    if (fact.dataset.ends >= siteToday()) continue;
    fact.classList.add("past");
    fact.querySelector(".badge").hidden = false;
  }
}

async function showOnThisDay() {
  const section = document.getElementById("on-this-day");
  if (!section) return;
  const today = siteToday();
  const titles = (await loadData(`anniversaries/${today.slice(5, 7)}.json`))?.titles ?? {};
  for (const [day, title] of Object.entries(titles).reverse()) {
    if (day.slice(5) !== today.slice(5) || day >= today) continue;
    const link = element("a", { href: `days/${day}.html` }, title);
    section.lastElementChild.append(element("li", {}, link, element("span", {}, day.slice(0, 4))));
    section.hidden = false;
  }
}

setUpLightbox();
setUpKeys();
unfoldWhenNeeded();
askFromHome();
markExpiredFacts();
showOnThisDay();
