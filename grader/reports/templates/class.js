"use strict";
// Only one screenful or so of rows is laid out, which keeps a class of thousands quick.
const FIRST_ROWS = 200;
const table = document.getElementById("students");
const search = document.getElementById("search");
const more = document.getElementById("more");
const headers = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });

// Without accents, so that "zolc" finds "Żółć".
const plain = (text) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replaceAll("ł", "l").replaceAll("_", " ");
const students = [...table.tBodies[0].rows].map((row) => ({
  row,
  text: plain([row.dataset.names, row.cells[0].textContent, row.lastElementChild.textContent].join(" ")),
}));
let limit = FIRST_ROWS;

function show() {
  const words = plain(search.value).split(/\s+/);
  const found = students.filter(({ text }) => words.every((word) => text.includes(word)));
  table.tBodies[0].replaceChildren(...found.slice(0, limit).map(({ row }) => row));
  document.getElementById("count").textContent = `${Math.min(limit, found.length)} of ${students.length} shown`;
  more.textContent = `Show all ${found.length}`;
  more.hidden = found.length <= limit;
}

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isNumber = header.classList.contains("number");
  for (const student of students) {
    const text = student.row.cells[header.cellIndex].textContent;
    student.key = isNumber ? parseFloat(text) : text;
  }
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const isBlank = (key) => key === "" || Number.isNaN(key);
  students.sort((a, b) => isBlank(a.key) - isBlank(b.key) || sign * compare(a.key, b.key) || 0);
  for (const each of headers) each.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  show();
}

function showAll() {
  limit = Infinity;
  show();
}

for (const header of headers) header.querySelector("button")?.addEventListener("click", () => sortBy(header));
search.addEventListener("input", () => {
  limit = FIRST_ROWS;
  show();
});
more.addEventListener("click", showAll);
addEventListener("beforeprint", showAll);
// After Back, the browser puts the text into the search box only once the page has loaded.
addEventListener("pageshow", () => setTimeout(show));
show();
table.classList.remove("loading");
document.getElementById("tools").hidden = false;
