"use strict";

/** What every page shares: its data, building nodes from text, and the language. */
const kit = (() => {
  const listeners = [];
  let language;

  /** Replace a node's children. Strings become text, never markup; null, undefined and false are left out. */
  function fill(node, ...children) {
    node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
    return node;
  }

  /** Set attributes. `onclick` and its kin take a function, and `style` an object, as the policy bars their text forms. */
  function set(node, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") for (const entry of Object.entries(value)) node.style.setProperty(...entry);
      else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    return node;
  }

  const builder = (namespace) => (tag, attributes = {}, ...children) =>
    fill(set(document.createElementNS(namespace, tag), attributes), children);

  const switches = document.querySelectorAll("[data-set-lang]");

  function setLanguage(chosen) {
    language = chosen;
    document.documentElement.lang = chosen === "zh" ? "zh-Hans" : "en";
    for (const button of switches) set(button, { "aria-pressed": button.dataset.setLang === chosen });
    for (const listener of listeners) listener();
  }

  for (const button of switches) set(button, { onclick: () => setLanguage(button.dataset.setLang) });
  setLanguage(navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))?.slice(0, 2) ?? "en");

  return {
    data: JSON.parse(document.getElementById("page-data").textContent),
    /** el("p", { class: "note" }, "text", node, [more]) */
    el: builder("http://www.w3.org/1999/xhtml"),
    svg: builder("http://www.w3.org/2000/svg"),
    fill,
    set,
    /** The one of two that is in the reader's language. Fixed HTML marks both with data-lang="en" and "zh". */
    say: (english, chinese) => (language === "zh" ? chinese : english),
    /** Call `listener` now, and whenever the language changes. */
    onLanguage(listener) {
      listeners.push(listener);
      listener();
    },
  };
})();
