// A tool's arguments, laid out for reading and otherwise exactly as the tool gets them. A text of
// several lines, such as code, stands in a box of its own, as those lines.
// The JSON is never parsed as a whole, which would round large numbers and drop repeated keys.

import { element } from "./dom.js";

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/gs;
// Controls, direction marks, tags, fillers, and every space but the plain one.
const INVISIBLE = /((?:(?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;
const MAX_INDENT = 12;

/** @param {string} json */
export function exactArguments(json) {
  const drawn = element("span");
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  for (const [token] of json.matchAll(TOKENS)) {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    // A box ends its line by itself.
    const isAfterBox = drawn.lastChild instanceof Element && drawn.lastChild.matches(".lines");
    if (token === "," && isAfterBox) drawn.append(newLine().slice(1));
    else if ("{[,".includes(token)) drawn.append(token + newLine());
    else if ("}]".includes(token)) drawn.append(newLine().slice(Number(isAfterBox)) + token);
    else if (token === ":") drawn.append(": ");
    else drawn.append(value(token));
  }
  return drawn;
}

/** Isolated, so that right-to-left text cannot trade places with its neighbours. @param {string} token */
function value(token) {
  const text = stringOf(token);
  const isBoxed = text !== undefined && /\n.*\S|["\\]/s.test(text);
  const shown = isBoxed ? text : text === undefined ? token : JSON.stringify(text);
  const isolated = Object.assign(element("bdi", isBoxed ? "lines" : ""), { dir: "ltr" });
  for (const [index, part] of shown.split(INVISIBLE).entries()) {
    isolated.append(index % 2 ? element("mark", "", part.replace(/[\s\S]/g, escaped)) : part);
  }
  return isolated;
}

/** @param {string} token @returns {string | undefined} */
function stringOf(token) {
  try {
    return token.startsWith('"') ? JSON.parse(token) : undefined;
  } catch {}
}

/** @param {string} unit */
function escaped(unit) {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
