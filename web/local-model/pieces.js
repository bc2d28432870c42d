// A model is fetched, checked and stored in pieces, so that a broken download or a damaged file
// costs one piece. They are in IndexedDB, since sites' own service workers often empty the caches.

import { bytesToHex } from "@noble/hashes/utils.js";
import { openDB } from "idb";

export const BASE = new URL(".", import.meta.url);
const STALL_MS = 60_000;

/**
 * A file of the site, with its digest, or the range from `start` of a file on a model hub.
 * @typedef {{url: string, bytes: number, sha256?: string, start?: number}} Piece
 */

/** What went wrong, in the terms that a visitor is told. */
export class Problem extends Error {
  /** @param {"full" | "damaged" | "network" | "storage"} kind @param {unknown} [cause] */
  constructor(kind, cause) {
    super(kind, { cause });
    this.kind = kind;
  }
}

/** @template T @param {(db: import("idb").IDBPDatabase) => Promise<T>} use */
export async function withDatabase(use) {
  let db;
  try {
    db = await openDB(`pagehand-models ${BASE}`, 1, {
      upgrade(created) {
        created.createObjectStore("pieces");
        created.createObjectStore("accepted");
      },
    });
    return await use(db);
  } catch (error) {
    const isFull = error instanceof Error && error.name === "QuotaExceededError";
    throw new Problem(isFull ? "full" : "storage", error);
  } finally {
    db?.close();
  }
}

/** @param {Piece} piece */
export const keyOf = ({ url, start = 0 }) => `${url} ${start}`;

export const storedKeys = () => withDatabase((db) => db.getAllKeys("pieces"));

/** @param {IDBValidKey[]} keys */
export const drop = (keys) =>
  withDatabase((db) => Promise.all(keys.map((key) => db.delete("pieces", key))));

/** @param {IDBValidKey[]} keys */
export async function dropAllBut(keys) {
  await drop((await storedKeys()).filter((key) => !keys.includes(key)));
}

/** @param {Piece} piece @param {AbortSignal} signal @param {(bytes: number) => void} onBytes */
export async function fetchAndStore(piece, signal, onBytes) {
  const blob = await receive(piece, signal, onBytes).catch((error) => {
    throw error instanceof Problem ? error : new Problem("network", error);
  });
  const sha256 = await digest(blob);
  if (blob.size !== piece.bytes || sha256 !== (piece.sha256 ?? sha256)) {
    throw new Problem("damaged", `${piece.url} is not the file that the site was built with.`);
  }
  const put = (/** @type {BlobPart} */ data) =>
    withDatabase((db) => db.put("pieces", { data, sha256 }, keyOf(piece)));
  // A blob stays on the disk while the model loads, but Safari's private windows refuse one.
  await put(blob).catch(async () => put(await blob.arrayBuffer()));
}

/** @type {(piece: Piece, signal: AbortSignal, onBytes: (bytes: number) => void) => Promise<Blob>} */
async function receive({ url, bytes, start }, signal, onBytes) {
  const done = new AbortController();
  const watch = () => setTimeout(() => done.abort(), STALL_MS);
  let timer = watch();
  const leave = () => done.abort();
  signal.throwIfAborted();
  signal.addEventListener("abort", leave);
  try {
    const isRange = start !== undefined;
    const response = await fetch(new URL(url, BASE), {
      signal: done.signal,
      cache: "no-store", // The HTTP cache would hold a second copy.
      headers: isRange ? { range: `bytes=${start}-${start + bytes - 1}` } : {},
      referrerPolicy: isRange ? "no-referrer" : "",
    });
    if (response.status !== (isRange ? 206 : 200) || !response.body) {
      throw new Error(`${url} gave status ${response.status}.`);
    }
    const reader = response.body.getReader();
    const chunks = [];
    let size = 0;
    while (size <= bytes) {
      const { value } = await reader.read();
      if (!value) break;
      clearTimeout(timer);
      timer = watch();
      chunks.push(value);
      size += value.length;
      onBytes(Math.min(size, bytes));
    }
    return new Blob(chunks);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", leave);
    leave();
  }
}

/**
 * The stored pieces, each checked against the digest that it arrived with. Those that fail are
 * dropped.
 * @param {Piece[]} pieces
 * @returns {Promise<Blob[]>}
 */
export async function readAll(pieces) {
  const blobs = [];
  for (const key of pieces.map(keyOf)) {
    const stored = await withDatabase((db) => db.get("pieces", key));
    const blob = new Blob([stored?.data ?? ""]);
    if ((await digest(blob).catch(() => "unreadable")) === stored?.sha256) blobs.push(blob);
    else await drop([key]);
  }
  if (blobs.length < pieces.length) throw new Problem("damaged");
  return blobs;
}

/** @param {Blob} blob */
async function digest(blob) {
  const hash = await crypto.subtle.digest("SHA-256", await blob.arrayBuffer());
  return bytesToHex(new Uint8Array(hash));
}
