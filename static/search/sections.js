// Twin of daymem/search/sections.py.
"use strict";

const EMPHASIS = /\*\*|`|~~/g;

const isWritten = (action) => ["commit", "merge", "link"].includes(action.kind);

function entryText(day) {
  return [day.title, day.summary, ...day.events.map((event) => event.text), ...day.keywords, ...day.entities, ...day.aliases].join("\n");
}

function gistTexts(gist) {
  return [gist.title, gist.outcome, ...gist.done, ...gist.decided, ...gist.open].filter(Boolean);
}

function daySections(day, weights) {
  const sections = new Map(), actions = day.actions ?? [], seen = new Set();
  const projectsOf = new Map();
  for (const { session, project } of day.conversations ?? []) projectsOf.set(session, [...projectsOf.get(session) ?? [], project]);
  const keyOf = ({ session, project = "" }) => {
    const projects = projectsOf.get(session) ?? [""];
    return JSON.stringify([session, projects.includes(project) ? project : projects[0]]);
  };
  const sectionOf = (one) => {
    const { session, project = "", source } = one, key = keyOf(one);
    if (!sections.has(key)) sections.set(key, { session, project, source, title: "", passages: [] });
    return sections.get(key);
  };
  for (const message of day.messages) {
    const section = sectionOf(message);
    section.passages.push(messagePassage(message, section.title, weights));
    section.title = message.title ?? section.title;
  }
  for (const action of actions) {
    const text = actionText(action), key = JSON.stringify([keyOf(action), action.ok, text]);
    if (!seen.has(key)) sectionOf(action).passages.push({ text, weight: isWritten(action) ? 1 : weights.action, action });
    seen.add(key);
  }
  for (const one of day.conversations ?? []) {
    const section = Object.assign(sectionOf(one), { title: one.title, project: one.project });
    const commits = one.commits.map((commit) => `${commit.hash} ${commit.subject}`);
    const kept = section.passages.length ? [] : [...Object.keys(one.edits), ...commits];
    if (one.by === "model" || !section.passages.length) section.passages.push({ text: [...gistTexts(one), ...kept].join("\n"), weight: 1 });
  }
  const weight = day.by === "offline" && (day.messages.length || actions.length) ? 0 : 1;
  return [...sections.values(), { session: "", project: "", source: "", title: "", passages: [{ text: entryText(day), weight }] }];
}

function messagePassage(message, titleBefore, weights) {
  const { speaker = "", title = "" } = message;
  const parts = [message.asked, speaker ? `${speaker}: ${message.text}` : message.text, ...message.images.map((image) => image.caption)];
  if (title !== titleBefore && !message.text.includes(title)) parts.push(title);
  const weight = message.role === "user" || speaker ? 1 : weights.assistant;
  return { text: parts.filter(Boolean).join("\n").replace(EMPHASIS, ""), weight, message };
}

function actionText(action) {
  if (action.kind === "edit" || action.kind === "todo" || !action.detail) return action.target;
  return `${action.target} ${action.detail}`.trim().replace(EMPHASIS, "");
}

function messageBefore(section, action) {
  const messages = section.passages.map((passage) => passage.message).filter(Boolean);
  return messages.findLast((message) => action && message.time <= action.time) ?? messages[0];
}

function messageUrl(day, message) {
  return message ? `days/${day}${message.page ? `-${message.page}` : ""}.html#m-${message.id}` : `days/${day}.html`;
}
