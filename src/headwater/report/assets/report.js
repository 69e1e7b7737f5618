// Ties the controls, the graph, the edge table and the evidence panel together.
const { nodes: names, links } = JSON.parse(byId("data").textContent);
const edgeTable = document.querySelector("#edges table");
const view = byId("graph") && viewer(byId("graph"));
const shapes = names.map((_, place) => byId(`n${place}`));
const STRENGTH = 3; // The table's columns from this one on are repeated in the panel.
let found = null; // The places of the variables that were searched for or clicked.
let chosen = null;

const title = ({ row: { cells } }) =>
  `${cells[0].textContent} ${cells[1].textContent.split(" ")[0]} ${cells[2].textContent}`;
const touches = (link) => !found || found.has(link.source) || found.has(link.target);

function passes(link) {
  if (link.nearMiss && !byId("near-misses").checked) return false;
  return link.level === null || link.level >= Number(byId("threshold")?.value ?? 0);
}

// Returns the shapes of the found variables and of their neighbours.
function refresh() {
  const near = new Set(found);
  let shown = 0;
  for (const link of links) {
    link.row.hidden = !(passes(link) && touches(link));
    link.shape?.toggleAttribute("hidden", !passes(link));
    link.shape?.classList.toggle("faded", !touches(link));
    for (const element of [link.row, link.shape]) element?.classList.toggle("chosen", link === chosen);
    if (link.row.hidden) continue;
    near.add(link.source).add(link.target);
    shown += !link.nearMiss;
  }
  shapes.forEach((shape, place) => {
    shape?.classList.toggle("found", Boolean(found?.has(place)));
    shape?.classList.toggle("faded", Boolean(found) && !near.has(place));
  });
  if (edgeTable) placeTabStop(edgeTable.tBodies[0]);
  const matches = found ? `${found.size} of ${names.length} variables, ` : "";
  byId("status").textContent = `${matches}${shown} of ${links.filter((link) => !link.nearMiss).length} edges`;
  return found ? [...near].map((place) => shapes[place]) : [];
}

function choose(link) {
  chosen = link;
  const [parent, child] = [names[link.source], names[link.target]];
  const facts = [...edgeTable.tHead.rows[0].cells]
    .map((header, k) => [header.textContent, link.row.cells[k].textContent])
    .slice(STRENGTH)
    .concat([["Mechanism", link.mechanism], ["Direction", link.why]])
    .filter(([, text]) => text);
  const parts = [html("h3", {}, title(link))];
  if (link.nearMiss) parts.push(html("p", {}, "A near miss: this pair has no edge in the graph."));
  if (typeof link.plot === "string") parts.push(html("p", { class: "quiet" }, link.plot));
  else if (link.plot) parts.push(plotFigure(link.plot, parent, child, link.others.map((place) => names[place])));
  parts.push(html("dl", {}, ...facts.flatMap(([term, text]) => [html("dt", {}, term), html("dd", {}, text)])));
  byId("evidence-body").replaceChildren(...parts);
  refresh();
}

function reveal(link) {
  choose(link);
  byId("evidence").scrollIntoView({ block: "nearest" });
}

function find(places) {
  found = places && new Set(places);
  if (found?.size === 1) chosen = null;
  const near = refresh();
  view?.fit(near);
  if (found?.size !== 1) return;
  const buttons = links.filter((link) => !link.row.hidden).map((link) => {
    const button = html("button", { type: "button" }, title(link));
    button.addEventListener("click", () => {
      choose(link);
      byId("evidence").focus();
    });
    return button;
  });
  const heading = html("h3", {}, names[places[0]]);
  byId("evidence-body").replaceChildren(heading, html("p", {}, ...(buttons.length ? buttons : ["No edges."])));
}

function search(text) {
  byId("search").value = text;
  const wanted = text.trim().toLowerCase();
  const where = (test) => [...names.keys()].filter((place) => test(names[place].toLowerCase()));
  const exact = where((name) => name === wanted);
  find(wanted ? (exact.length ? exact : where((name) => name.includes(wanted))) : null);
}

links.forEach((link, place) => {
  link.row = edgeTable.tBodies[0].rows[place];
  link.shape = byId(`e${place}`);
  link.shape?.classList.toggle("near-miss", link.nearMiss);
  // A wide, invisible copy of the line is easier to hit, and shows the choice.
  const line = link.shape?.querySelector("path");
  line?.before(svg("path", { class: "halo", d: line.getAttribute("d") }));
  link.shape?.addEventListener("click", () => reveal(link));
  link.row.addEventListener("click", () => {
    reveal(link);
    if (view?.isSmallPrint()) view.fit([shapes[link.source], shapes[link.target]]);
  });
});
shapes.forEach((shape, place) =>
  shape?.addEventListener("click", () => search(found?.size === 1 && found.has(place) ? "" : names[place])));
if (edgeTable) walkable(edgeTable.tBodies[0]);
byId("search").addEventListener("input", (event) => search(event.target.value));
byId("near-misses")?.addEventListener("change", refresh);
byId("threshold")?.addEventListener("input", (event) => {
  byId("threshold-value").value = Number(event.target.value).toFixed(2);
  refresh();
});
addEventListener("keydown", (event) => event.key === "Escape" && search(""));

// Open on the strongest edge, so that the panel shows what a click gives.
const strength = (link) => Number(link.row.cells[STRENGTH].dataset.value);
if (links.length) choose(links.reduce((best, link) => (strength(link) > strength(best) ? link : best)));
else refresh();
