// A formula: its TeX at first and, once the typesetter has come, MathML.

import { element } from "../dom.js";

/** @type {typeof import("temml").default | undefined} */
let typesetter;

/** @param {string} tex @param {boolean} displayMode */
export function formula(tex, displayMode) {
  const drawn = element("span", `formula ${displayMode ? "block" : ""}`, element("code", "", tex));
  Object.assign(drawn, { dir: "ltr", translate: false }, displayMode && { tabIndex: 0 });
  function typeset() {
    const holder = element("span");
    try {
      // Untrusted, it makes no link and loads no picture.
      typesetter?.render(tex, holder, {
        displayMode,
        throwOnError: true,
        trust: false,
        maxSize: [10, 100],
      });
      drawn.replaceChildren(...holder.childNodes);
    } catch {} // What is not TeX stays as it was written.
  }
  if (typesetter) typeset();
  else {
    import("temml").then(
      (loaded) => {
        typesetter = loaded.default;
        typeset();
      },
      () => {},
    );
  }
  return drawn;
}
