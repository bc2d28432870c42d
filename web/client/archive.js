// The visitor's data: listing, exporting and deleting chats. None of it needs Python.
import { channelFor, claimLock, inheritLock, lockName } from "./locks.js";
import { NAMESPACE } from "./open-chat.js";
import { parseHead } from "./transcript.js";

const PATIENCE_SECONDS = 20;

/** @typedef {import("./open-chat.js").AnyDatabase} AnyDatabase */

/** @type {(database: AnyDatabase) => Promise<import("./types.js").ListedChat[]>} */
export async function listChats(database) {
  const heads = await database.heads(NAMESPACE);
  return heads
    .map(([id, text]) => ({ id, head: orElse(() => parseHead(text), null) }))
    .sort((a, b) => (b.head?.updated ?? 0) - (a.head?.updated ?? 0));
}

/**
 * What is not JSON is given as text, so that even a damaged chat can be taken away.
 * @type {(database: AnyDatabase, site: string, only?: string) => Promise<string>}
 */
export async function exportChats(database, site, only) {
  const parsed = (/** @type {string} */ text) => orElse(() => JSON.parse(text), text);
  const chats = [];
  for (const [id, head] of await database.heads(NAMESPACE)) {
    if (only && id !== only) continue;
    const items = (await database.items([NAMESPACE, id])).map(parsed);
    const log = (await database.load([NAMESPACE, id])).map(parsed);
    chats.push({ id, head: parsed(head), items, log });
  }
  return JSON.stringify({ version: 1, site, chats }, null, 2);
}

/**
 * Deletes one chat, or all that the site has stored, once no tab or worker is writing to it.
 * @type {(database: AnyDatabase, site: string, only?: string) => Promise<void>}
 */
export async function deleteChats(database, site, only) {
  const remove = () => (only ? database.delete([NAMESPACE, only]) : database.clear());
  if (!database.stored) return remove();
  const channel = channelFor(site, NAMESPACE);
  channel.postMessage(JSON.stringify({ version: 1, deleted: true, chat: only }));
  channel.close();

  const ids = only ? [only] : (await database.heads(NAMESPACE)).map(([id]) => id);
  /** @type {ReturnType<typeof claimLock>[]} */
  const claims = [];
  const release = () => claims.map((claim) => claim.release());
  const timer = setTimeout(release, PATIENCE_SECONDS * 1000);
  try {
    // In the order in which a writer takes them.
    for (const kind of /** @type {const} */ (["turn", "log"])) {
      for (const id of ids) {
        const name = lockName(kind, site, [NAMESPACE, id]);
        claims.push(kind === "turn" ? claimLock(name, "wait") : inheritLock(name));
      }
      const granted = await Promise.all(claims.map((claim) => claim.granted));
      if (granted.includes(false)) {
        throw new Error("Another tab is still using the chat. Close it, and try again.");
      }
    }
    await remove();
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** @type {<T, U>(attempt: () => T, fallback: U) => T | U} */
function orElse(attempt, fallback) {
  try {
    return attempt();
  } catch {
    return fallback;
  }
}
