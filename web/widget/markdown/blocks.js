// Cuts growing Markdown into blocks, and reads a block again only while it can still change.
// One step reads a bounded stretch, so neither a long answer nor a hostile one freezes the page.

import { Lexer, Tokenizer } from "marked";

const STRETCH_CHARS = 6_000;
// Where to cut a block that is longer than that, best first: at a list item, a line, a word.
const CUTS = [/^.*\n(?=[-*+] |\d+[.)] )/s, /^.*\n/s, /^.*[\s。]/s];

/** @typedef {import("marked").MarkedToken} Token */

class BoundedTokenizer extends Tokenizer {
  /** Short rows are filled up, so a little text could make a million cells. @param {string} source */
  table(source) {
    const [whole = "", head = ""] = this.rules.block.table.exec(source) ?? [];
    const cells = head.split("|").length * whole.split("\n").length;
    return cells > 2 * whole.length ? undefined : super.table(source);
  }
}

export class BlockReader {
  /** The link definitions that are known so far. */
  links;
  #offset = 0;
  /** The head of a table that was cut, to stand above its other rows too. */
  #tableHead = "";

  /** @param {import("marked").Links} links */
  constructor(links = {}) {
    this.links = links;
  }

  /**
   * `settled` blocks are final, and are given once. `open` ones replace those of the last step.
   * @param {string} text what earlier steps were given, and perhaps more
   * @returns {{settled: Token[], open: Token[], atEnd: boolean}}
   */
  step(text) {
    let size = STRETCH_CHARS / 2;
    let stretch, tokens, atEnd;
    // Code is cheap to read and is copied as one piece, so it is never cut.
    do {
      size *= 2;
      stretch = this.#tableHead + text.slice(this.#offset, this.#offset + size);
      tokens = this.#lex(stretch);
      atEnd = this.#offset + size >= text.length;
    } while (!atEnd && tokens.length === 1 && tokens[0].type === "code");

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

    const cuts = CUTS.map((cut) => cut.exec(stretch)?.[0] ?? "");
    const piece = cuts.find((cut) => cut.length > stretch.length / 2) ?? stretch;
    this.#advance(piece.length);
    const head = tokens[0]?.type === "table" ? `${piece.split("\n", 2).join("\n")}\n` : "";
    if (head.length < STRETCH_CHARS / 2) this.#tableHead = head;
    return { settled: this.#lex(piece), open: [], atEnd };
  }

  /** @param {number} length how much of the stretch is done with */
  #advance(length) {
    this.#offset += length - this.#tableHead.length;
    this.#tableHead = "";
  }

  /** @param {string} source @returns {Token[]} */
  #lex(source) {
    const lexer = new Lexer({ gfm: true, tokenizer: new BoundedTokenizer() });
    Object.assign(lexer.tokens.links, this.links);
    try {
      return /** @type {Token[]} */ (lexer.lex(source));
    } catch {
      return [{ type: "text", raw: source, text: source }]; // Nested too deeply for the stack.
    }
  }
}
