// Loaded with the first block of code.

import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import pycon from "highlight.js/lib/languages/python-repl";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { element } from "../dom.js";

const LANGUAGES = { bash, c, go, ini, javascript, json, python, pycon, rust, sql, xml, yaml };
for (const [name, rules] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, rules);
hljs.registerAliases(["shell", "console"], { languageName: "bash" });
hljs.registerAliases(["ts", "tsx", "typescript"], { languageName: "javascript" });
hljs.registerAliases(["cpp", "c++"], { languageName: "c" });

/** @type {Record<string, string>} */
const ESCAPES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** @param {string} text @param {string} named @returns {(Node | string)[]} */
export function highlighted(text, named) {
  const language = named || (text.startsWith(">>> ") ? "pycon" : "");
  if (!hljs.getLanguage(language)) return [text];
  // The library writes nothing but spans and escaped text, so no HTML parser need see it.
  const open = [element("span")];
  const pieces = hljs
    .highlight(text, { language })
    .value.matchAll(/<span class="(.*?)">|<\/span>|([^<]+)/g);
  for (const [, className, escaped] of pieces) {
    if (escaped) open[0].append(escaped.replace(/&[^;]+;/g, (name) => ESCAPES[name]));
    else if (className) open.unshift(open[0].appendChild(element("span", className)));
    else open.shift();
  }
  return open;
}
