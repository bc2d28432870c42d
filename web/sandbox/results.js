// What a chat's code gave, kept beside the chat: pictures, and the reader's own edits and runs.

import { BASE } from "../client/hint.js";

/** Where the browser keeps nothing, results last as long as the page. @type {Map<string, unknown>} */
const unkept = new Map();

/** The name of the cache that has the results of a chat's code. @param {string} site */
const runsOf = (site, chat = "") => `pagehand-runs-v1 ${site} ${chat}`;

/** @param {string} site @param {string} [only] a chat */
export async function forgetResults(site, only) {
  for (const name of await caches.keys()) {
    if (name.startsWith(runsOf(site, only))) await caches.delete(name);
  }
}

/** A first line's indent is part of the code. @param {string} code */
const exact = (code) => code.replace(/^\n+/, "").trimEnd();

/** @param {string} site @param {string} chat */
export function resultsOf(site, chat) {
  const cacheName = runsOf(site, chat);
  /** @typedef {"agent" | "reader" | "edit"} Kind @type {(kind: Kind, code: string) => Promise<string>} */
  async function keyOf(kind, code) {
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(exact(code)));
    return `${BASE}run?${kind}-${new Uint32Array(digest).join("-")}`;
  }
  return {
    /** @type {(kind: Kind, code: string) => Promise<any>} */
    async get(kind, code) {
      const kept = keyOf(kind, code).then((key) => caches.match(key, { cacheName }));
      const read = kept.then((found) => found?.json()).catch(() => undefined);
      return unkept.get(cacheName + kind + exact(code)) ?? read;
    },
    /** @type {(kind: Kind, code: string, value: unknown) => Promise<void>} */
    async set(kind, code, value) {
      try {
        const key = await keyOf(kind, code);
        await (await caches.open(cacheName)).put(key, new Response(JSON.stringify(value)));
      } catch {
        unkept.set(cacheName + kind + exact(code), value);
      }
    },
  };
}
