"use strict";
const items = [...document.querySelectorAll("article.flagged")];
(document.querySelector("article:target") ?? items[0]).focus({ preventScroll: true });
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const item = document.activeElement.closest("article.flagged");
  const step = { j: 1, k: -1 }[event.key];
  if (step) items[item ? items.indexOf(item) + step : 0]?.focus();
  // A key that is held down would judge items that nobody has read.
  const verdict = !event.repeat && { y: "yes", n: "no" }[event.key];
  if (verdict) item?.querySelector(`:scope > form [value=${verdict}]`)?.click();
});
