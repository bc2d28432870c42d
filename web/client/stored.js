// Reading what is stored of a chat, which needs no Python. What version 0.1.0 wrote is completed here.
import { database } from "../common/database.js";
import { problem } from "../common/peer.js";

/** @import { Item, Posted, View } from "./types.js" */
/** @import { Notes } from "./notes.js" */

export const NAMESPACE = "chats";
const DAMAGED = "This chat's saved data is damaged and was left as it is. Start a new chat.";
const NEWER = "A newer version of Pagehand saved this chat. Reload, or start a new chat.";
const TEXT_FIELDS = new Map([
  ["user", ["text", "prompt_id"]],
  ["assistant", ["text", "reasoning"]],
  ["tool", ["call_id", "name", "arguments", "state", "result"]],
  ["ending", ["cause", "message"]],
]);

/** @type {(site: string, id: string, known?: number) => Promise<View | undefined>} Unless at `known`. */
export async function readView(site, id, known) {
  const text = await database(site, { type: "head", key: [NAMESPACE, id] });
  const head = validHead(text);
  if (text !== undefined && !head)
    throw parsed(text)?.version > 1 ? problem("newer", NEWER) : problem("damaged", DAMAGED);
  if ((head?.position ?? 0) === known) return;
  // Read after the head, these are at least as new, and updates to them can be applied again.
  /** @type {Item[]} */
  const items = (await database(site, { type: "items", key: [NAMESPACE, id] })).map(parseItem);
  if (head && !head.label) {
    const asked = head.status === "idle" ? null : items.findLast((item) => item.kind === "user");
    Object.assign(head, { prompt_id: asked?.prompt_id, label: { id: head.model } });
  }
  return { head, items };
}

/** @type {(site: string, id: string) => Promise<View & {records: string[]}>} */
export async function readCopy(site, id) {
  const view = /** @type {View} */ (await readView(site, id));
  const records = await database(site, { type: "load", key: [NAMESPACE, id], start: 0 });
  return { ...view, records: records.slice(0, view.head?.position ?? 0) };
}

/** How the notes of a chat's outbox begin, or those of all. @param {string} [chat] */
export const outboxNotes = (chat) => (chat ? `outbox ${JSON.stringify(chat)} ` : "outbox ");

/** @type {(notes: Notes, chat: string, chosen: any) => Posted[]} Oldest first. */
export function readOutbox(notes, chat, chosen) {
  const commands = notes
    .names(outboxNotes(chat))
    .map((name) => notes.get(name))
    .filter((each) => each?.id);
  for (const each of commands) {
    if (each.type === "continue_unsaved") each.type = "retry_save";
    // A token for the visitor's model. If that is not the choice here, the chat pauses.
    if (typeof each.choice !== "string") continue;
    each.choice = each.choice === chosen?.token ? chosen : { provider: "listed", id: "?" };
  }
  return commands.sort((a, b) => a.at - b.at);
}

/** @type {(notes: Notes, chat?: string) => void} That a chat is unfinished, or that any is. */
export function forgetHint(notes, chat) {
  for (const name of notes.names("unfinished"))
    if (!chat || notes.get(name) === chat) notes.delete(name);
}

/** @type {(text: string) => import("../messages.d.ts").Head | null} */
export function validHead(text) {
  const head = parsed(text) ?? {};
  const lists = [head.queue, head.questions].every(Array.isArray);
  const texts = [head.id, head.title, head.status].every((each) => typeof each === "string");
  return head.version === 1 && head.position > 0 && lists && texts ? head : null;
}

/** @type {(text: string, n: number) => Item} */
function parseItem(text, n) {
  const item = parsed(text) ?? {};
  const isWhole = TEXT_FIELDS.get(item.kind)?.every((name) => typeof item[name] === "string");
  if (item.n !== n || !isWhole || (item.kind === "tool" && !Array.isArray(item.sources))) {
    throw problem("damaged", DAMAGED);
  }
  const said = item.draft ?? item;
  if (!said.spans && /^(search$|browser[:-])/.test(said.model)) {
    const [quoted, local] = said.text.split("\n\n*Written by a small local model:*\n\n");
    const kind = said.model.startsWith("browser-") ? "local" : "quoted";
    said.spans = [{ kind, text: quoted }, ...(local ? [{ kind: "local", text: local }] : [])];
  }
  return item;
}

/** What is not JSON stays text. @param {string} text */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
