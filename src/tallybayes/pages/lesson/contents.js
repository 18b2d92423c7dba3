"use strict";
// The page's title and its list of parts, both taken from the headings.

kit.onLanguage(() => {
  const link = (part) => el("li", {}, el("a", { href: `#${part.id}` }, part.querySelector("h2").innerText));
  document.title = document.querySelector("h1").innerText;
  set(document.querySelector("nav"), { "aria-label": say("Contents", "目录") });
  fill(document.querySelector("nav ol"), [...document.querySelectorAll("section")].map(link));
});
