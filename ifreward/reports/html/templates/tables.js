"use strict";
const data = JSON.parse(document.getElementById("data")?.textContent ?? "{}");

function saveFile(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// A figure sorts from high to low at the first click, and a missing one always goes last.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("figure");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const key = (row) => (numeric ? row.cells[heading.cellIndex].dataset.value : row.cells[heading.cellIndex].textContent);
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  const rows = [...body.rows].sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    return a === "" || b === "" ? (a === "") - (b === "") : compare(a, b) * (descending ? -1 : 1);
  });
  body.append(...rows);
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const button of document.querySelectorAll("[data-export]")) {
  button.addEventListener("click", () => saveFile(`tables${button.dataset.export}`, data.exports[button.dataset.export]));
}
for (const select of document.querySelectorAll("select.views")) {
  select.addEventListener("change", () => {
    for (const view of select.closest(".group").querySelectorAll("[data-view]")) {
      view.hidden = view.dataset.view !== select.value;
    }
  });
}
