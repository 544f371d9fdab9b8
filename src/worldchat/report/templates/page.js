"use strict";

for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = tabs.querySelectorAll(":scope > .choices > button");
  const panels = tabs.querySelectorAll(":scope > .panel");
  const show = (chosen) => {
    buttons.forEach((button, number) => button.setAttribute("aria-pressed", number === chosen));
    panels.forEach((panel, number) => (panel.hidden = number !== chosen));
  };
  buttons.forEach((button, number) => button.addEventListener("click", () => show(number)));
  show(0);
}

// The choice of activity, model and setting stands in the address, as in #detection?activity=kill3&model=paper.
for (const study of document.querySelectorAll(".study")) {
  const section = study.closest("section");
  const buttons = [...study.querySelectorAll(".switches button")];
  let wanted = new URLSearchParams();
  const offered = (within, name) => [...within.querySelectorAll(`[data-if-${name}]`)];
  const keyOf = (part, name) => part.getAttribute(`data-if-${name}`);
  const show = () => {
    let within = study;
    for (const name of ["activity", "setting", "model"]) {
      const parts = offered(within, name);
      const keys = parts.map((part) => keyOf(part, name));
      const chosen = keys.includes(wanted.get(name)) ? wanted.get(name) : keys[0];
      for (const part of parts) part.hidden = keyOf(part, name) !== chosen;
      for (const button of buttons.filter((button) => button.name === name)) {
        button.setAttribute("aria-pressed", button.value === chosen);
        button.disabled = !keys.includes(button.value);
      }
      within = parts.find((part) => !part.hidden) ?? within;
    }
  };
  const follow = () => {
    const [id, query] = location.hash.slice(1).split("?");
    if (id !== section.id || query === undefined) return;
    wanted = new URLSearchParams(query);
    show();
    section.scrollIntoView();
  };
  for (const button of buttons) {
    button.addEventListener("click", () => {
      wanted.set(button.name, button.value);
      history.replaceState(null, "", `#${section.id}?${wanted}`);
      show();
    });
  }
  study.querySelector(".switches").hidden = false;
  show();
  for (const name of ["load", "hashchange"]) addEventListener(name, follow);
}

for (const atlas of document.querySelectorAll(".atlas")) {
  const caption = atlas.querySelector(".pointed");
  const point = (event) => {
    const region = event.target.closest("[data-region]")?.dataset.region;
    for (const part of atlas.querySelectorAll("[data-region]")) {
      part.classList.toggle("dim", region !== undefined && part.dataset.region !== region);
    }
    const entry = atlas.querySelector(`li[data-region="${region}"]`);
    caption.hidden = !entry;
    if (entry) caption.replaceChildren(...entry.cloneNode(true).childNodes);
    // The words keep to the half of the screen that the pointer is not in.
    caption.classList.toggle("low", !(event.clientY > innerHeight / 2));
  };
  for (const name of ["pointerover", "click", "focusin"]) atlas.addEventListener(name, point);
  atlas.addEventListener("mouseleave", point);
  new IntersectionObserver(([seen]) => seen.isIntersecting || point({ target: atlas })).observe(atlas);
  atlas.querySelector("input")?.addEventListener("change", (event) => {
    atlas.querySelector(".circles").style.display = event.target.checked ? "" : "none";
  });
}

for (const finder of document.querySelectorAll(".finder")) {
  const most = 10;
  const input = finder.querySelector("input");
  const rows = [...finder.querySelectorAll("tbody tr")];
  const texts = rows.map((row) =>
    [...row.querySelectorAll(".find")].map((cell) => `${cell.textContent} ${cell.dataset.also ?? ""}`).join(" ").toLowerCase(),
  );
  const [previous, next] = finder.querySelectorAll(".pager button");
  let first = 0;
  const show = (from) => {
    first = from;
    const words = input.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row, number) => words.every((word) => texts[number].includes(word)));
    const shown = found.slice(first, first + most);
    for (const row of rows) row.hidden = !shown.includes(row);
    previous.disabled = first === 0;
    next.disabled = first + most >= found.length;
    finder.querySelector("output").textContent =
      found.length > most ? `${first + 1} to ${first + shown.length} of ${found.length}` : `${found.length} found.`;
  };
  input.addEventListener("input", () => show(0));
  for (const button of [previous, next]) button.addEventListener("click", () => show(first + most * button.value));
  show(0);
}
