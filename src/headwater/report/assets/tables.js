const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isNumber = header.classList.contains("number");
  const now = header.getAttribute("aria-sort");
  const descending = now ? now === "ascending" : isNumber;
  for (const cell of header.parentElement.cells) cell.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = isNumber
    ? (a, b) => a.dataset.value - b.dataset.value
    : (a, b) => collator.compare(a.textContent, b.textContent);
  const cell = (row) => row.cells[header.cellIndex];
  const rows = [...body.rows].sort((a, b) => (descending ? -1 : 1) * compare(cell(a), cell(b)));
  for (const row of rows) body.append(row);
  if (body.querySelector("[tabindex]")) placeTabStop(body);
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}

// The rows take one tab stop between them; the arrow keys move, and Enter or Space chooses.
function walkable(body) {
  body.addEventListener("keydown", (event) => {
    const rows = [...body.rows].filter((row) => !row.hidden);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) rows[rows.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  });
}

function placeTabStop(body) {
  const first = [...body.rows].find((row) => !row.hidden);
  for (const row of body.rows) row.tabIndex = row === first ? 0 : -1;
}
