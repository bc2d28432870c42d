customElements.define("pagehand-chat", class extends HTMLElement {});
