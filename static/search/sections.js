// Twin of daymem/search/sections.py.
"use strict";

const WRITTEN_ACTIONS = ["commit", "merge", "link"];

class Section {
  constructor(session, project, source, weights) {
    Object.assign(this, { session, project, source, weights, title: "", messages: [], actions: [], conversation: null });
  }

  get passages() {
    if (this.madePassages) return this.madePassages;
    const { conversation } = this;
    const passages = [...messagePassages(this.messages, this.weights), ...actionPassages(this.actions, this.weights)];
    if (conversation) {
      const texts = gistTexts(conversation);
      if (!passages.length) texts.push(...Object.keys(conversation.edits), ...conversation.commits.map(({ hash, subject }) => `${hash} ${subject}`));
      if (conversation.by === "model" || !passages.length) passages.push({ text: texts.join("\n"), weight: 1 });
    }
    const branches = this.ticketBranches();
    if (branches.length) passages.push({ text: branches.join("\n"), weight: 1 });
    return (this.madePassages = passages);
  }

  ticketBranches() {
    const branches = new Set([...this.messages, ...this.actions, this.conversation].map((record) => record?.branch ?? ""));
    return [...branches].filter((branch) => findCodes(branch.toLowerCase()).length);
  }
}

// This and the next are twins of functions in daymem/core/conversations.py.
function gistTexts(gist) {
  return [gist.title, gist.outcome, ...gist.done, ...gist.decided, ...gist.open, ...(gist.instructions ?? [])].filter(Boolean);
}

function conversationProjects(conversations) {
  const bySession = new Map();
  for (const { session, project } of conversations) bySession.set(session, [...(bySession.get(session) ?? []), project]);
  return (session, project) => {
    const projects = bySession.get(session) ?? [""];
    return projects.includes(project) ? project : projects[0];
  };
}

function daySections(day, weights) {
  const sections = new Map();
  const projectOf = conversationProjects(day.conversations ?? []);
  const sectionOf = ({ session, project = "", source }) => {
    const key = JSON.stringify([session, projectOf(session, project)]);
    if (!sections.has(key)) sections.set(key, new Section(session, project, source, weights));
    return sections.get(key);
  };
  for (const message of day.messages) {
    const section = sectionOf(message);
    section.messages.push(message);
    section.title = message.title ?? section.title;
  }
  for (const action of day.actions ?? []) sectionOf(action).actions.push(action);
  for (const conversation of day.conversations ?? []) {
    Object.assign(sectionOf(conversation), { conversation, title: conversation.title, project: conversation.project });
  }
  return [...sections.values(), entrySection(day, weights)];
}

function entrySection(day, weights) {
  const texts = [day.title, day.summary, ...day.events.map((event) => event.text), ...day.keywords, ...day.entities, ...day.aliases];
  const repeatsTheTalk = day.by === "offline" && (day.messages.length || day.actions?.length);
  const section = new Section("", "", "", weights);
  section.madePassages = [{ text: texts.join("\n"), weight: repeatsTheTalk ? 0 : 1 }];
  return section;
}

function messagePassages(messages, weights) {
  const passages = [];
  let titleBefore = "";
  for (const message of messages) {
    const { speaker, title = titleBefore } = message;
    const parts = [message.asked, speaker ? `${speaker}: ${message.text}` : message.text, ...message.images.map((image) => image.caption)];
    if (title !== titleBefore && !message.text.includes(title)) parts.push(title);
    titleBefore = title;
    const weight = message.role === "user" || speaker ? 1 : weights.assistant;
    passages.push({ text: readable(parts.filter(Boolean).join("\n")), weight, message });
  }
  return passages;
}

function actionPassages(actions, weights) {
  const passages = new Map();
  for (const action of actions) {
    let text = action.target;
    if (action.detail && !["edit", "todo"].includes(action.kind)) text = `${text} ${action.detail}`.trim().replace(EMPHASIS, "");
    const weight = WRITTEN_ACTIONS.includes(action.kind) ? 1 : weights.action;
    const key = `${action.ok} ${text}`;
    if (!passages.has(key)) passages.set(key, { text, weight, action });
  }
  return [...passages.values()];
}

function messageBefore({ messages }, action) {
  return messages.findLast((message) => action && message.time <= action.time) ?? messages[0];
}

function messageUrl(day, message) {
  if (!message) return `days/${day}.html`;
  const page = message.page ? `-${message.page}` : "";
  return `days/${day}${page}.html#m-${message.id}`;
}
