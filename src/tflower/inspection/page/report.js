"use strict";

for (const chart of document.querySelectorAll(".columns")) {
  const drawing = chart.querySelector("svg");
  const cursor = chart.querySelector(".cursor");
  const readings = chart.querySelector(".readings").children;
  const marked = chart.querySelector(".shown");
  const show = (reading) => {
    chart.querySelector(".shown").classList.remove("shown");
    reading.classList.add("shown");
    cursor.setAttribute("visibility", reading === marked ? "hidden" : "visible");
  };
  const point = (event) => {
    const box = drawing.getBoundingClientRect();
    const share = Math.max(event.clientX - box.left, 0) / box.width;
    const step = Math.min(Math.floor(share * readings.length), readings.length - 1);
    cursor.setAttribute("x", step);
    show(readings[step]);
  };
  drawing.addEventListener("pointermove", point);
  drawing.addEventListener("click", (event) => {
    point(event);
    chart.querySelector(".shown a")?.click();
  });
  chart.addEventListener("pointerleave", () => show(marked));
}

function makeSearchable(section) {
  const FIRST_ROWS = 300; // Laying out thousands would make each key slow.
  const search = section.querySelector("#search");
  const showAll = section.querySelector("#show-all");
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const byId = new Map(rows.map((row) => [row.id, row]));
  const textOf = (row) => [...row.cells].slice(1, 4).flatMap((cell) => [...cell.childNodes]);
  const texts = new Map(
    rows.map((row) => [row, textOf(row).map((part) => part.textContent).join("\n").toLowerCase()]),
  );
  const number = (count) => count.toLocaleString("en");

  function update(limit = FIRST_ROWS) {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => texts.get(row).includes(word)));
    body.replaceChildren();
    for (const row of found.slice(0, limit)) body.append(row);
    section.querySelector("#count").value = `${number(found.length)} of ${number(rows.length)} ops`;
    section.querySelector("#no-match").hidden = found.length > 0;
    showAll.hidden = found.length <= limit;
    showAll.textContent = `Show the other ${number(found.length - limit)}`;
  }

  function reveal(hash) {
    const row = byId.get(hash.slice(1));
    if (!row) return;
    if (!row.isConnected) {
      search.value = "";
      update(rows.indexOf(row) + FIRST_ROWS);
    }
    for (const other of rows) other.classList.toggle("chosen", other === row);
    row.scrollIntoView();
  }

  for (const button of section.querySelectorAll("th button")) {
    button.addEventListener("click", () => {
      const heading = button.parentElement;
      const sign = heading.cellIndex ? -1 : 1;
      const value = (row) => Number(row.cells[heading.cellIndex].dataset.value);
      rows.sort((a, b) => sign * (value(a) - value(b)));
      section.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
      update();
    });
  }
  search.addEventListener("input", () => update());
  showAll.addEventListener("click", () => update(Infinity));
  document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
  update();
  reveal(location.hash);
}

document.querySelectorAll("#ops").forEach(makeSearchable);
