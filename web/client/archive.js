// The visitor's data: listing, exporting and deleting chats. None of it needs Python.

import { database } from "../common/database.js";
import { channelFor, claimLock, inheritLock, lockName } from "../common/locks.js";
import { forgetResults } from "../sandbox/results.js";
import { NAMESPACE, parsed, validHead } from "./stored.js";

/** @import { PageDriver } from "./driver.js" */

const PATIENCE_SECONDS = 20;

/** @type {(driver: PageDriver) => Promise<Map<string, string>>} Heads by id, of unsaved chats too. */
async function heads({ site, tab, chat }) {
  const stored = await database(site, { type: "heads", namespace: NAMESPACE }).catch((error) => {
    if (!chat.records) throw error;
  });
  const unsaved = tab.chats.filter(({ records }) => records?.length);
  return new Map([...(stored ?? []), ...unsaved.map(({ id, head }) => [id, JSON.stringify(head)])]);
}

/** Latest first. `head` is null for a chat that cannot be read. @param {PageDriver} driver */
export async function listChats(driver) {
  const listed = [...(await heads(driver))].map(([id, text]) => ({ id, head: validHead(text) }));
  return listed.sort((a, b) => (b.head?.updated ?? 0) - (a.head?.updated ?? 0));
}

/** Tells when any tab has changed the list. Returns how to stop. @param {string} site @param {() => void} listener */
export function watchList(site, listener) {
  const tabs = channelFor(site, NAMESPACE);
  tabs.onmessage = ({ data }) => {
    const { type, updates = [] } = JSON.parse(data);
    if (type === "gone" || updates.some((/** @type {any} */ { head }) => head)) listener();
  };
  return () => tabs.close();
}

/** @type {(driver: PageDriver, only?: string) => Promise<string>} Even a damaged chat can be taken away. */
export async function exportChats(driver, only) {
  const { site, tab } = driver;
  const chats = [];
  for (const [id, head] of await heads(driver)) {
    if (only && id !== only) continue;
    const unsaved = tab.chats.find((chat) => chat.id === id && chat.records);
    const key = /** @type {[string, string]} */ ([NAMESPACE, id]);
    const items = unsaved?.items ?? (await database(site, { type: "items", key })).map(parsed);
    const log = unsaved?.records ?? (await database(site, { type: "load", key, start: 0 }));
    chats.push({ id, head: parsed(head), items, log: log.map(parsed) });
  }
  return JSON.stringify({ version: 1, site, chats }, null, 2);
}

/** @type {(driver: PageDriver, only?: string) => Promise<void>} Once no tab or worker is writing. */
export async function deleteChats(driver, only) {
  const { site } = driver;
  driver.take({ type: "deleted", only, own: true });
  await forgetResults(site, only).catch(() => {}); // A browser that has no caches has kept none.
  const ids = [...(await heads(driver)).keys()].filter((id) => id === (only ?? id));
  if (!ids.length && driver.chat.records) return;
  /** @type {ReturnType<typeof claimLock>[]} */
  const claims = [];
  const release = () => claims.map((claim) => claim.release());
  const timer = setTimeout(release, PATIENCE_SECONDS * 1000);
  try {
    // In the order in which a writer takes them.
    for (const kind of /** @type {const} */ (["turn", "log"])) {
      for (const name of ids.map((id) => lockName(kind, site, [NAMESPACE, id]))) {
        claims.push(kind === "turn" ? claimLock(name, "wait") : inheritLock(name));
      }
      const granted = await Promise.all(claims.map((claim) => claim.granted));
      if (granted.includes(false)) {
        throw new Error("Another tab is still using the chat. Close it, and try again.");
      }
    }
    await database(site, only ? { type: "delete", key: [NAMESPACE, only] } : { type: "clear" });
    const tabs = channelFor(site, NAMESPACE);
    tabs.postMessage(JSON.stringify({ version: 1, type: "gone" }));
    tabs.close();
  } finally {
    clearTimeout(timer);
    release();
  }
}
