// Where a site's logs are kept. The worker writes, and the page reads heads and items.
//
// One object store holds text under [site, kind, namespace, id], with a number added for the
// kinds "record" and "item". The other kinds are "head" and "snapshot".

const VERSION = 1;
const STORE = "entries";
const OPEN_SECONDS = 30;

/**
 * @typedef {[namespace: string, id: string]} Key
 * @typedef {{record: string, head: string, items: Record<number, string>}} Commit
 */

export class Database {
  stored = true;
  #site;
  /** @type {Promise<IDBDatabase> | undefined} */
  #connection;

  /** @param {string} site */
  constructor(site) {
    this.#site = site;
  }

  /**
   * False, with nothing written, unless the log has `position` records.
   * @type {(key: Key, position: number, commit: Commit) => Promise<boolean>}
   */
  append(key, position, { record, head, items }) {
    return this.#transact("readwrite", async (store) => {
      const tail = this.#range(["record", ...key], position - 1);
      const found = await settled(store.getAllKeys(tail, 2));
      const last = found.map((each) => /** @type {unknown[]} */ (each).at(-1));
      if (String(last) !== String(position ? [position - 1] : [])) return false;
      store.add(record, [this.#site, "record", ...key, position]);
      store.put(head, [this.#site, "head", ...key]);
      for (const [n, item] of Object.entries(items)) {
        store.put(item, [this.#site, "item", ...key, Number(n)]);
      }
      return true;
    });
  }

  /** @type {(key: Key, start?: number) => Promise<string[]>} */
  load(key, start = 0) {
    return this.#read((store) => store.getAll(this.#range(["record", ...key], start)));
  }

  /** @type {(key: Key) => Promise<string[]>} */
  items(key) {
    return this.#read((store) => store.getAll(this.#range(["item", ...key])));
  }

  /** @type {(key: Key) => Promise<string | undefined>} */
  head(key) {
    return this.#read((store) => store.get([this.#site, "head", ...key]));
  }

  /** @type {(namespace: string) => Promise<[id: string, head: string][]>} */
  heads(namespace) {
    const range = this.#range(["head", namespace]);
    return this.#transact("readonly", async (store) => {
      const [keys, heads] = [store.getAllKeys(range), await settled(store.getAll(range))];
      return keys.result.map((key, i) => [/** @type {string[]} */ (key)[3], heads[i]]);
    });
  }

  /** @type {(key: Key, snapshot: string) => Promise<void>} */
  saveSnapshot(key, snapshot) {
    return this.#transact("readwrite", (store) => {
      store.put(snapshot, [this.#site, "snapshot", ...key]);
    });
  }

  /** @type {(key: Key) => Promise<string | undefined>} */
  loadSnapshot(key) {
    return this.#read((store) => store.get([this.#site, "snapshot", ...key]));
  }

  /** @type {(key: Key) => Promise<void>} */
  delete(key) {
    return this.#transact("readwrite", (store) => {
      for (const kind of ["record", "item", "head", "snapshot"]) {
        store.delete(this.#range([kind, ...key]));
      }
    });
  }

  /** Everything of this site, in every namespace. */
  clear() {
    return this.#transact("readwrite", (store) => void store.delete(this.#range([])));
  }

  /** @type {(prefix: string[], from?: number) => IDBKeyRange} An array sorts after all else. */
  #range(prefix, from) {
    const start = [this.#site, ...prefix];
    return IDBKeyRange.bound(from === undefined ? start : [...start, from], [...start, []]);
  }

  /** @type {<T>(request: (store: IDBObjectStore) => IDBRequest<T>) => Promise<T>} */
  #read(request) {
    return this.#transact("readonly", (store) => settled(request(store)));
  }

  /**
   * Resolves once the transaction is on disk.
   * @type {<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T) => Promise<Awaited<T>>}
   */
  async #transact(mode, work) {
    this.#connection ??= this.#connect();
    try {
      const connection = await this.#connection;
      const transaction = connection.transaction(STORE, mode, { durability: "strict" });
      const complete = new Promise((resolve, reject) => {
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error ?? new Error("A write was undone."));
      });
      const working = (async () => work(transaction.objectStore(STORE)))().catch((error) => {
        if (!transaction.error) transaction.abort(); // Or half a commit would be kept.
        throw error;
      });
      return (await Promise.all([working, complete]))[0];
    } catch (error) {
      // Browsers drop connections, as when the visitor clears the site's data.
      this.#connection?.then((connection) => connection.close()).catch(() => {});
      this.#connection = undefined;
      throw explained(error);
    }
  }

  async #connect() {
    if (!navigator.locks) throw new Error("Chats are saved only on pages served over HTTPS.");
    const request = indexedDB.open("pagehand", VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    const late = new Promise((_, reject) => {
      const error = new Error("The browser's storage does not answer. Reload the page.");
      setTimeout(reject, OPEN_SECONDS * 1000, error);
    });
    const connection = /** @type {IDBDatabase} */ (await Promise.race([settled(request), late]));
    connection.onclose = connection.onversionchange = () => {
      connection.close();
      this.#connection = undefined;
    };
    return connection;
  }
}

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @type {Record<string, string>} */
const EXPLANATIONS = {
  QuotaExceededError: "The browser's storage is full. Delete old chats, or free some space.",
  SecurityError: "The browser blocks this site's storage. Allow site data to keep chats.",
  VersionError: "A newer version of Pagehand saved the chats here. They are left as they are.",
};

/** @param {any} cause */
function explained(cause) {
  return new Error(EXPLANATIONS[cause?.name] ?? (cause?.message || String(cause)), { cause });
}
