// Picks a conversation's prompt text from the file that daymem/operations/prompt_file.py has written in advance.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

const WORKTREE_LINK = /^gitdir: *(.+?)(?:\/\.git|\/\.bare|\.git)\/worktrees\/[^/]+$/;
const BRANCH_PREFIX = "refs/heads/";
const PLACEHOLDER = "\0";

const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

function read(...path) {
  try {
    return readFileSync(join(...path), "utf8").trim();
  } catch {
    return "";
  }
}

const folderText = (folder) => folder.replaceAll("\\", "/").replace(/\/$/, "").toLowerCase();

// Twin of `possible_projects` in daymem/core/projects.py, for a folder that exists. Asking Python would delay the turn.
function possibleProjects(cwd, { noProject, temporary }) {
  const folders = [], home = folderText(homedir());
  const matches = (pattern, folder) => {
    const text = folderText(folder);
    return new RegExp(`^${pattern}`, "i").test(`${text}/`.startsWith(`${home}/`) ? `~${text.slice(home.length)}` : text);
  };
  const notTemporary = (candidates) => candidates.filter((folder) => !matches(temporary, folder));
  for (let folder = resolve(cwd); folder !== dirname(folder) && !matches(`(?:${noProject})$`, folder); folder = dirname(folder)) {
    const marker = statSync(join(folder, ".git"), { throwIfNoEntry: false });
    if (marker?.isFile()) {
      const link = readFileSync(join(folder, ".git"), "utf8").trim().replaceAll("\\", "/").match(WORKTREE_LINK);
      return notTemporary([link ? resolve(folder, link[1]) : folder]);
    }
    if (marker) return notTemporary([folder]);
    folders.push(folder);
  }
  return matches(temporary, resolve(cwd)) ? [] : folders;
}

// Twin of `find_checkout` in daymem/core/checkouts.py.
function findCheckout(cwd) {
  for (let folder = resolve(cwd); folder !== dirname(folder) && folder !== homedir(); folder = dirname(folder)) {
    if (!existsSync(join(folder, ".git"))) continue;
    const gitFolder = resolve(folder, read(folder, ".git").replace(/^gitdir: */, "") || ".git");
    const shared = resolve(gitFolder, read(gitFolder, "commondir"));
    return existsSync(join(gitFolder, "HEAD")) ? { folder, gitFolder, shared } : null;
  }
  return null;
}

// Empty for a detached HEAD. During a rebase, it is the branch that is being rebased.
function branchOf({ gitFolder }) {
  let head = read(gitFolder, "HEAD").replace(/^ref: */, "");
  if (head === `${BRANCH_PREFIX}.invalid`) {
    // The refs are in binary tables. Git starts at home, since Windows would run a `git.exe` that lay in the project.
    const options = { cwd: homedir(), encoding: "utf8", timeout: 2000, windowsHide: true };
    const current = execFileSync("git", ["--git-dir", gitFolder, "branch", "--show-current"], options).trim();
    head = current && BRANCH_PREFIX + current;
  }
  const refs = [head, read(gitFolder, "rebase-merge/head-name"), read(gitFolder, "rebase-apply/head-name")];
  return refs.find((ref) => ref.startsWith(BRANCH_PREFIX))?.slice(BRANCH_PREFIX.length) ?? "";
}

// In Unix seconds; 0 if that is unknown, or if it is a copy of a remote's branch.
function branchCreatedAt({ shared }, branch) {
  const [first] = read(shared, "logs", BRANCH_PREFIX, branch).split("\n");
  const match = first.match(/> (\d+) [+-]\d+\tbranch: Created from (.*)$/);
  return match && !match[2].endsWith(`/${branch}`) ? Number(match[1]) : 0;
}

// Returns the project's text for this folder, and the sessions whose words it may quote.
function currentStatus(project, cwd, { hasMoved }, writtenAt) {
  const checkout = findCheckout(cwd);
  if (!checkout) return project.inNoCheckout;
  const branch = branchOf(checkout), texts = own(project.branches, branch);
  const isHere = (folder) => folderText(folder).startsWith(folderText(checkout.folder)) && findCheckout(folder)?.folder === checkout.folder;
  let status = texts?.byFolder?.find(([folder]) => isHere(folder))?.[1] ?? texts?.status ?? project.onNewBranch;
  if (texts?.ifReused && branchCreatedAt(checkout, branch) > texts.mergedUntil) status = texts.ifReused;
  const name = (branch || basename(checkout.folder)).replaceAll("<", "‹").slice(0, 150);
  let text = status.text.replace(PLACEHOLDER, () => name);
  // People commit by hand between two conversations, when nothing tells the diary.
  const ref = join(checkout.shared, BRANCH_PREFIX, branch);
  if (status.isUnfinished && branch && existsSync(ref) && statSync(ref).mtimeMs > writtenAt) text += `${hasMoved}\n`;
  return { text, sessions: status.sessions };
}

// Returns a function from a session's header to its text. A conversation keeps the status that it began with:
// here at first, and in the file once `report` has told Python, so that it outlasts a restart.
export function promptReader(promptFile, report) {
  const given = new Map(); // by session

  function status(texts, { id: session, cwd: folder }, name) {
    const stampOf = (project) => own(texts.statuses, project)?.stamp ?? texts.newProjectStamp;
    const kept = own(texts.conversations, session), earlier = given.get(session);
    if (kept !== undefined) return kept;
    if (earlier && earlier.stamp === stampOf(earlier.project)) return earlier.text ?? ""; // nothing has been forgotten
    const project = own(texts.statuses, name);
    const current = project ? currentStatus(project, folder, texts, statSync(promptFile).mtimeMs) : { text: "", sessions: [] };
    const text = current.sessions.includes(session) ? null : current.text; // then Python makes one for the next step
    given.set(session, { session, folder, project: name, stamp: stampOf(name), text });
    report(given.get(session));
    return text ?? "";
  }

  return (header) => {
    const texts = JSON.parse(readFileSync(promptFile, "utf8"));
    const [, heading, body] = texts.days.findLast(([start]) => start <= Date.now()) ?? texts.days[0];
    let facts = texts.bodies[body];
    try {
      const folders = header?.cwd ? possibleProjects(header.cwd, texts) : [];
      if (!folders.length) return heading + facts + texts.histories[body];
      const name = folders.map((folder) => own(texts.projects, folderText(folder))).find(Boolean) ?? "";
      facts = own(texts.bodiesWithPins, name)?.[body] ?? facts;
      return heading + facts + status(texts, header, name);
    } catch {
      return heading + facts; // a session whose folder cannot be read still gets the rest
    }
  };
}
