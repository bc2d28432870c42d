// A `Database` that lasts as long as the page. The worker reaches it by messages.

/**
 * @typedef {import("./database.js").Key} Key
 * @typedef {{records: string[], items: string[], head?: string, snapshot?: string}} Log
 */

/** It holds one namespace, so an id is enough to find a log. */
export class MemoryDatabase {
  stored = false;
  /** @type {Map<string, Log>} */
  #logs = new Map();

  /** @type {import("./database.js").Database["append"]} */
  async append(key, position, { record, head, items }) {
    const log = this.#log(key);
    if (log.records.length !== position) return false;
    log.records.push(record);
    log.head = head;
    Object.assign(log.items, items);
    this.#logs.set(key[1], log);
    return true;
  }

  /** @param {Key} key */
  async load(key, start = 0) {
    return this.#log(key).records.slice(start);
  }

  /** @param {Key} key */
  async items(key) {
    return this.#log(key).items;
  }

  /** @param {Key} key */
  async head(key) {
    return this.#log(key).head;
  }

  /** @returns {Promise<[string, string][]>} */
  async heads() {
    return [...this.#logs].map(([id, log]) => [id, log.head ?? ""]);
  }

  /** @param {Key} key @param {string} snapshot */
  async saveSnapshot(key, snapshot) {
    this.#log(key).snapshot = snapshot;
  }

  /** @param {Key} key */
  async loadSnapshot(key) {
    return this.#log(key).snapshot;
  }

  /** @param {Key} key */
  async delete(key) {
    this.#logs.delete(key[1]);
  }

  async clear() {
    this.#logs.clear();
  }

  /** @type {(key: Key) => Log} */
  #log([, id]) {
    return this.#logs.get(id) ?? { records: [], items: [] };
  }
}
