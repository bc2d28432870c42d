// Markdown as the text that a reader sees, for the clipboard and for a transcript.

import { lex } from "./lexer.js";
import { decoded } from "./nodes.js";

/** @param {string} markdown @param {import("../links.js").Links} links */
export function plainText(markdown, links, isQuoted = false) {
  /** @type {(tokens?: any[], between?: string) => string} */
  const joined = (tokens = [], between = "") => tokens.map(textOf).filter(Boolean).join(between);

  /** @param {import("./lexer.js").Token} token @returns {string} */
  function textOf(token) {
    switch (token.type) {
      case "space":
      case "def":
        return "";
      case "br":
        return "\n";
      case "text":
        return token.tokens ? joined(token.tokens) : decoded(token.text);
      case "escape":
      case "codespan":
      case "code":
        return token.text;
      case "formula":
        return token.text.trim();
      case "link":
      case "image": {
        const [label, address] = [joined(token.tokens), links.resolve(decoded(token.href))?.href];
        return address && address !== label ? `${label} (${address})` : label;
      }
      case "blockquote":
        return joined(token.tokens, "\n\n");
      case "list":
        return token.items
          .map(({ tokens }, index) => {
            const mark = token.ordered ? `${Number(token.start) + index}. ` : "- ";
            return mark + joined(tokens, "\n").replaceAll("\n", `\n${" ".repeat(mark.length)}`);
          })
          .join("\n");
      case "table":
        return [token.header, ...token.rows]
          .map((cells) => cells.map(({ tokens }) => joined(tokens)).join("\t"))
          .join("\n");
      case "del":
        return `~~${joined(token.tokens)}~~`; // Without the marks, an old price would be the price.
      default:
        return "tokens" in token ? joined(token.tokens) : token.raw.trim();
    }
  }
  return joined(lex(markdown, { isQuoted }), "\n\n");
}
