// The only place where an address from a model, a tool or a page becomes a link.

import { element } from "./dom.js";

/** @typedef {import("../pagehand.d.ts").Source} Source */

/** How the site's own links end, in place of ".html" and of "/index.html". @typedef {{page: string, index: string}} Endings */

/** Hosts serve one page under several addresses. @param {URL} url */
const keyOf = (url) => url.href.replace(/(\/index\.html|\.html|\/)?(?=[?#]|$)/, "");

export class Links {
  /** What tools have returned in this conversation, by address. @type {Map<string, Source>} */
  #sources = new Map();
  #learnt = new WeakSet();

  /** @param {URL} site its root, which relative addresses resolve against @param {Endings} [endings] */
  constructor(site, endings) {
    this.site = site;
    this.endings = endings;
  }

  /** @param {readonly import("../client/types.d.ts").Item[]} items */
  learn(items) {
    for (const item of items) {
      if (item.kind !== "tool" || this.#learnt.has(item)) continue;
      this.#learnt.add(item);
      for (const source of item.sources) this.#add(source);
    }
  }

  /** The source that a link cites: none, unless a tool returned it. @param {string} address */
  cited(address) {
    const url = this.resolve(address);
    return url && this.#sources.get(keyOf(url));
  }

  /** A link to the whole page cites the source too. @param {Source} given */
  #add(given) {
    const url = this.resolve(given.url);
    if (!url || this.#sources.has(keyOf(url))) return;
    const source = { ...given, url: url.href };
    this.#sources.set(keyOf(url), source);
    url.hash = "";
    if (!this.#sources.has(keyOf(url))) this.#sources.set(keyOf(url), source);
  }

  /** @param {string} address @returns {URL | undefined} nothing if it is not safe to follow */
  resolve(address) {
    try {
      const url = new URL(address, this.site);
      if (this.endings && url.href.startsWith(this.site.href)) {
        const { page, index } = this.endings;
        const isFront = url.pathname === `${this.site.pathname}index.html`;
        url.pathname = url.pathname.replace(/(\/index)?\.html$/, (_, isIndex) =>
          isIndex ? index || (isFront ? "/" : "") : page,
        );
      }
      return /^(https?|mailto):$/.test(url.protocol) ? url : undefined;
    } catch {
      return undefined;
    }
  }

  /** Where a link leads, if that is off this site. @param {URL} url */
  destination(url) {
    if (url.href.startsWith(this.site.href)) return "";
    if (url.protocol === "mailto:") return url.pathname;
    // Hosts such as github.io keep many sites under one name.
    return url.host + (url.host === this.site.host ? `/${url.pathname.split("/")[1]}` : "");
  }

  /** @param {string} address @param {(Node | string)[]} label @returns {HTMLElement} */
  anchor(address, label) {
    const url = this.resolve(address);
    if (!url) return element("span", "", ...label);
    const anchor = element(
      "a",
      this.cited(url.href) ? "citation" : "",
      element("bdi", "", ...label),
    );
    anchor.href = url.href;
    if (!anchor.textContent.trim()) anchor.replaceChildren(url.href);
    const destination = this.destination(url);
    if (destination) {
      Object.assign(anchor, { target: "_blank", rel: "noopener noreferrer" });
      if (anchor.textContent !== url.href || url.username || url.password) {
        anchor.append(" ", element("bdi", "destination", `(${destination})`));
      }
    }
    return anchor;
  }
}
