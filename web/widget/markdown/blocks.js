// Cuts growing Markdown into blocks, and reads a block again only while it can still change.
// One step reads a short stretch where it can, so that a long answer does not freeze the page. A
// block is drawn in parts only where that cannot change its meaning.

import { asWritten, lex } from "./lexer.js";

const STRETCH_CHARS = 6_000;
/** From a block that is longer, cannot be cut and is not code, all is shown as it was written. */
const LONGEST_BLOCK = 96_000;
const MAY_OPEN = /[`*~[<$\\]|(?<![\p{L}\p{N}])_/u;

/** @typedef {import("./lexer.js").Token} Token */

export class BlockReader {
  /** The link definitions that are known so far. */
  links;
  #offset = 0;
  /** The head of a table that was cut, to stand above its other rows too. */
  #tableHead = "";
  /** The next number of a list that was cut. @type {number | undefined} */
  #number;

  /** @param {import("marked").Links} links */
  constructor(links = {}) {
    this.links = links;
  }

  /**
   * `settled` blocks are final, and are given once. `open` ones replace those of the last step.
   * @param {string} text what earlier steps were given, and perhaps more
   * @returns {{settled: Token[], open: Token[], atEnd: boolean}}
   */
  step(text, size = STRETCH_CHARS) {
    const atEnd = this.#offset + size >= text.length;
    const taken = text.slice(this.#offset, this.#offset + size);
    const lines = atEnd ? 0 : taken.lastIndexOf("\n") + 1;
    const stretch = this.#tableHead + (lines > size / 2 ? taken.slice(0, lines) : taken);
    const tokens = this.#lex(stretch);

    // A half-written line may yet join the block before it, as "2" does once it is "2. ".
    const starts = tokens.flatMap((token, index) => (token.type === "space" ? [] : index));
    const firstOpen = starts.at(-2) || (!atEnd && starts.at(-1)) || 0;
    const open = tokens.slice(firstOpen);
    const rest = open.map((token) => token.raw).join("");
    if (firstOpen && stretch.endsWith(rest)) {
      this.#advance(stretch.length - rest.length);
      return { settled: tokens.slice(0, firstOpen), open: atEnd ? open : [], atEnd };
    }
    if (atEnd) return { settled: [], open: tokens, atEnd };

    const [block] = tokens;
    const piece = firstPart(block);
    if (piece.length > this.#tableHead.length && stretch.startsWith(piece)) {
      const settled = this.#lex(piece);
      this.#advance(piece.length);
      if (block.type === "table") this.#tableHead = `${piece.split("\n", 2).join("\n")}\n`;
      if (block.type === "list") this.#number = Number(block.start) + block.items.length - 1;
      return { settled, open: [], atEnd };
    }
    if (size < LONGEST_BLOCK || block.type === "code") return this.step(text, size * 2);
    return { settled: [], open: [asWritten(text.slice(this.#offset))], atEnd: true };
  }

  /** @param {number} length how much of the stretch is done with */
  #advance(length) {
    this.#offset += length - this.#tableHead.length;
    [this.#tableHead, this.#number] = ["", undefined];
  }

  /** @param {string} source */
  #lex(source) {
    const tokens = lex(source, { links: this.links });
    if (tokens[0]?.type === "list" && tokens[0].ordered)
      tokens[0].start = this.#number ?? tokens[0].start;
    return tokens;
  }
}

/** The start of an unfinished block that reads the same whatever follows, if any. @param {Token} block */
function firstPart(block) {
  const rawOf = (/** @type {{raw: string}[]} */ parts) => parts.map(({ raw }) => raw).join("");
  if (block.type === "list") return rawOf(block.items.slice(0, -1));
  if (block.type === "table" && block.rows.length > 1) return block.raw.replace(/[^\n]+\n*$/, "");
  if (block.type !== "paragraph") return "";
  let [read, part] = ["", ""];
  for (const { type, raw } of block.tokens) {
    const opener = type === "text" ? raw.search(MAY_OPEN) : -1;
    // Before a letter, which starts no other kind of block.
    const words =
      type === "text" && /^.*[ 。](?=\p{L})/su.exec(opener < 0 ? raw : raw.slice(0, opener));
    if (words) part = read + words[0];
    if (opener >= 0) break;
    read += raw;
  }
  return part.length > STRETCH_CHARS / 2 ? part : "";
}
