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
