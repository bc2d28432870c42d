// A model is fetched, checked and stored in pieces, so that a broken download or a damaged file
// costs one piece. They are in IndexedDB, since sites' own service workers often empty the caches.

import { bytesToHex } from "@noble/hashes/utils.js";
import { openDB } from "idb";
import { Damaged, download } from "../download.js";

export const BASE = new URL(".", import.meta.url);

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
  const bytes = await download(new URL(piece.url, BASE), {
    size: piece.bytes,
    start: piece.start,
    signal,
    onBytes,
    // The HTTP cache would hold a second copy, and a hub need not learn which site asks.
    request: { cache: "no-store", referrerPolicy: piece.start === undefined ? "" : "no-referrer" },
  }).catch((error) => {
    throw new Problem(error instanceof Damaged ? "damaged" : "network", error);
  });
  const sha256 = await digest(bytes);
  if (sha256 !== (piece.sha256 ?? sha256)) {
    throw new Problem("damaged", `${piece.url} is not the file that the site was built with.`);
  }
  const put = (/** @type {BlobPart} */ data) =>
    withDatabase((db) => db.put("pieces", { data, sha256 }, keyOf(piece)));
  // A blob stays on the disk while the model loads, but Safari's private windows refuse one.
  await put(new Blob([bytes])).catch(() => put(bytes.buffer));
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
    const sha256 = await blob.arrayBuffer().then(digest, () => "unreadable");
    if (sha256 === stored?.sha256) blobs.push(blob);
    else await drop([key]);
  }
  if (blobs.length < pieces.length) throw new Problem("damaged");
  return blobs;
}

/** @param {BufferSource} bytes */
async function digest(bytes) {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}
