// The box that the views are drawn in: a region of the page, or a dialog that fills a small screen.

import css from "./styles/index.css";

const SMALL_SCREEN = matchMedia("(max-width: 560px), (max-height: 480px)");
const sheet = new CSSStyleSheet();
sheet.replaceSync(css);

export class Frame {
  /** @type {HTMLDialogElement | undefined} */
  #dialog;
  #isOpen = false;

  /** @param {boolean} isInline @param {() => void} dismiss */
  constructor(isInline, dismiss) {
    const dialog = isInline ? undefined : document.createElement("dialog");
    this.#dialog = dialog;
    this.element = dialog ?? document.createElement("section");
    Object.assign(this.element, { className: "panel", part: "panel", tabIndex: -1 });
    this.element.setAttribute("aria-labelledby", "heading");

    // To a theme's shortcuts, keys typed here seem to come from outside any text field.
    for (const type of ["keydown", "keypress", "keyup"]) {
      this.element.addEventListener(type, (event) => event.stopPropagation());
    }
    if (!dialog) return;

    dialog.onkeydown = (event) => {
      if (event.key === "Escape" && !isComposing(event)) dismiss();
    };
    // The browser closes a modal dialog by itself, as at Android's back button.
    dialog.onclose = () => this.#isOpen && !dialog.open && dismiss();
    // The panel would hide the page that a link leads to.
    dialog.addEventListener("click", ({ target }) => {
      const link = target instanceof Element && target.closest("a[href]:not([target])");
      if (link && SMALL_SCREEN.matches) dismiss();
    });
    SMALL_SCREEN.addEventListener("change", () => this.#present());
    for (const type of ["resize", "scroll"]) {
      visualViewport?.addEventListener(type, () => this.#fitVisibleArea());
    }
  }

  get isOpen() {
    return this.#isOpen;
  }

  get isInline() {
    return !this.#dialog;
  }

  /** @param {HTMLElement} root inside a shadow root */
  moveInto(root) {
    const shadow = /** @type {ShadowRoot} */ (root.getRootNode());
    shadow.adoptedStyleSheets = [...shadow.adoptedStyleSheets, sheet];
    root.append(this.element);
  }

  /** @param {boolean} isOpen */
  show(isOpen, animate = false) {
    this.#isOpen = isOpen;
    this.element.classList.toggle("arriving", animate);
    this.#present();
  }

  #present() {
    const dialog = this.#dialog;
    if (!dialog?.isConnected) return;
    if (!this.#isOpen || dialog.matches(":modal") !== SMALL_SCREEN.matches) dialog.close();
    if (!this.#isOpen || dialog.open) return;
    this.#fitVisibleArea();
    if (SMALL_SCREEN.matches) {
      dialog.showModal();
      dialog.focus(); // It chose the first button, where a stray key would end the chat.
    } else {
      dialog.open = true; // show() would take the focus from a page that has just loaded.
    }
  }

  #fitVisibleArea() {
    const area = visualViewport?.scale === 1 ? visualViewport : undefined;
    this.element.style.setProperty("--visible-top", area ? `${area.offsetTop}px` : null);
    this.element.style.setProperty("--visible-height", area ? `${area.height}px` : null);
  }
}

/**
 * Whether a key belongs to an input method. Safari ends the composition first, and leaves only 229.
 * @param {KeyboardEvent} event
 */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}
