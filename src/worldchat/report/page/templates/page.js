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
    // The words keep to the half of the map that the pointer is not in.
    const box = atlas.querySelector("svg").getBoundingClientRect();
    caption.classList.toggle("low", event.clientY < box.top + box.height / 2);
  };
  for (const name of ["pointerover", "click", "focusin"]) atlas.addEventListener(name, point);
  atlas.addEventListener("mouseleave", point);
  atlas.querySelector("input")?.addEventListener("change", (event) => {
    atlas.querySelector(".circles").style.display = event.target.checked ? "" : "none";
  });
}

for (const finder of document.querySelectorAll(".finder")) {
  const most = 10;
  const input = finder.querySelector("input");
  const rows = [...finder.querySelectorAll("tbody tr")];
  const texts = rows.map((row) =>
    [...row.querySelectorAll(".find")].map((cell) => cell.textContent.toLowerCase()).join(" "),
  );
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    let found = 0;
    rows.forEach((row, number) => {
      row.hidden = !words.every((word) => texts[number].includes(word)) || ++found > most;
    });
    finder.querySelector("output").textContent =
      found > most ? `The first ${most} of ${found}. Type to narrow them.` : `${found} found.`;
  };
  input.addEventListener("input", filter);
  filter();
}
