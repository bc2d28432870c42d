// Passages of the site, each as a card: where it is from, and the lines that match best.

import { guard } from "lit/directives/guard.js";
import { html, nothing } from "lit/html.js";
import { label } from "./controls.js";
import { element } from "./dom.js";
import { folded } from "./folded.js";
import { directionOf } from "./markdown/direction.js";
import { drawnPassage, markdown } from "./markdown/index.js";
import { markMatches } from "./marks.js";

/**
 * @typedef {import("../pagehand.d.ts").Source} Source
 * @typedef {import("./markdown/nodes.js").Context} Context
 */

const MOST_SHOWN = 3;
/** As `quote` in pagehand/models/_search_answers.py writes a passage. */
const PASSAGE = /^\*\*\[(.*)\]\((\S*)\)\*\*\n((?:\n>.*)*)/m;

/**
 * What a search answer said.
 * @param {import("../messages.d.ts").Span[]} spans @param {Source[]} sources the turn's
 * @param {number} n @param {Context} context
 */
export function quotedResults(spans, sources, n, context) {
  const { strings, links } = context;
  /** @type {Record<string, string>} */
  const remarks = {
    nothing_found: strings.nothingFound,
    weak_matches: strings.weakMatches,
    by_meaning: strings.byMeaning,
    ask_away: strings.askAway,
  };
  const text = spans.map(({ kind, text }) => remarks[kind] ?? text).join("\n\n");
  function draw() {
    const drawn = [];
    for (const parts = text.split(PASSAGE); parts.length; ) {
      const [prose, title, url, quoted] = parts.splice(0, 4);
      if (prose.trim()) drawn.push(markdown(prose, context, true));
      if (url === undefined) continue;
      const isIt = (/** @type {Source} */ { url: known }) =>
        links.resolve(known)?.href === links.resolve(url)?.href;
      const excerpt = quoted.replace(/\n> ?/g, "\n");
      const { matched } = sources.findLast(isIt) ?? {};
      drawn.push(card({ url, title: title.replace(/\\(.)/g, "$1"), excerpt, matched }, context));
    }
    return drawn;
  }
  return results(n, spans[0].kind !== "ask_away", guard([text, strings], draw), context);
}

/** The best of what a search returned. @param {Source[]} sources @param {number} n @param {Context} context */
export function sourceResults(sources, n, context) {
  const firsts = sources.filter(
    (one, at) => sources.findIndex(({ url }) => url === one.url) === at,
  );
  const cards = firsts.slice(0, MOST_SHOWN).map((source) => card(source, context));
  const remark = sources[0].weak ? html`<p>${context.strings.weakMatches}</p>` : nothing;
  return results(n, true, [remark, cards], context);
}

/** @type {(n: number, isLabelled: boolean, content: unknown, context: Context) => unknown} */
const results = (n, isLabelled, content, { strings }) =>
  html`<div class="answer results" part="answer" data-n=${n}>
    ${isLabelled ? label("search", strings.searchResults) : nothing}${content}
  </div>`;

/** @param {Pick<Source, "url" | "title" | "excerpt"> & Partial<Source>} source @param {Context} context */
function card({ url, title, excerpt, matched = [] }, context) {
  const passage = drawnPassage(excerpt, context);
  markMatches(passage, matched);
  // Each part by itself, so that the path runs one way whatever its parts' scripts.
  const parts = title.split(/( › )/).map((part, at) => (at % 2 ? part : element("bdi", "", part)));
  const link = context.links.anchor(url, parts);
  const dir = directionOf(title) ?? passage.dir;
  link.firstElementChild?.setAttribute("dir", dir);
  const place = Object.assign(element("p", "place", link), { title, dir });
  const drawn = element("div", "result", place, folded(passage, context.strings));
  return Object.assign(drawn, { dir: passage.dir, part: "result" });
}
