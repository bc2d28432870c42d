// What a chat's code gave, kept beside the chat: pictures, and the reader's own edits and runs.

import { BASE, runsOf } from "../client/hint.js";

/** Where the browser keeps nothing, results last as long as the page. @type {Map<string, unknown>} */
const unkept = new Map();

/** @param {string} site @param {string} chat */
export function resultsOf(site, chat) {
  const cacheName = runsOf(site, chat);
  /** @typedef {"agent" | "reader" | "edit"} Kind @type {(kind: Kind, code: string) => Promise<string>} */
  async function keyOf(kind, code) {
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(code.trim()));
    return `${BASE}run?${kind}-${new Uint32Array(digest).join("-")}`;
  }
  return {
    /** @type {(kind: Kind, code: string) => Promise<any>} */
    async get(kind, code) {
      const key = await keyOf(kind, code);
      const kept = caches.match(key, { cacheName }).then((found) => found?.json());
      return unkept.get(cacheName + key) ?? kept.catch(() => undefined);
    },
    /** @type {(kind: Kind, code: string, value: unknown) => Promise<void>} */
    async set(kind, code, value) {
      const key = await keyOf(kind, code);
      try {
        await (await caches.open(cacheName)).put(key, Response.json(value));
      } catch {
        unkept.set(cacheName + key, value);
      }
    },
  };
}
