
// Texts from the benchmark and the judge enter the page through `append` alone, so they are never markup.
function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const PAGE = 25;
const filters = document.getElementById("filters");
const list = document.getElementById("cases");
const more = document.getElementById("more");
let matches = [];

const followed = (value) => (value === null || value === undefined ? "–" : value ? "followed" : "broken");
const lastUserMessage = (item) => item.messages.findLast(([role]) => role === "user")[1];

// A cell has its constraint's categories; an edge has those of the constraints that separate its responses.
function categoriesOf(item, [, response, other, constraint]) {
  if (constraint !== null) return item.categories[constraint] ?? [];
  const [better, worse] = [item.responses[response].labels, item.responses[other].labels];
  return item.categories.filter((_, at) => better?.[at] && worse?.[at] === false).flat();
}

function saidAbout(item, [, response, other, constraint]) {
  const reasons = item.responses[response].reasons;
  if (constraint !== null && reasons?.[constraint]) return reasons[constraint];
  const about = [response, other].filter((at) => at !== null);
  const within = (some, all) => some.every((at) => all.includes(at));
  return item.remarks.filter(([shown]) => within(about, shown) || within(shown, about)).map(([, text]) => text).join("\n");
}

function searchText(item) {
  item.search ??= [
    item.id,
    ...item.messages.map(([, text]) => text),
    ...item.constraints,
    ...item.responses.flatMap((response) => [response.text, response.model, ...(response.reasons ?? [])]),
    ...item.remarks.map(([, text]) => text),
  ].join("\n").toLowerCase();
  return item.search;
}

function badges(findings) {
  const counts = new Map();
  for (const [kind, , other] of findings) {
    const name = other === null ? kind : `${kind} edge`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].map(([name, count]) => element("span", "badge wrong", count > 1 ? `${name} ×${count}` : name));
}

function constraintTable(item, response) {
  const columns = ["Constraint", "Label", ...(response.cells ? ["Judge"] : []), ...(response.reasons?.some(Boolean) ? ["Reason"] : [])];
  const rows = item.constraints.map((text, at) => {
    const [label, cell, probability] = [response.labels?.[at] ?? null, response.cells?.[at], response.probabilities?.[at]];
    const verdict = followed(cell) + (typeof probability === "number" ? ` (${probability.toFixed(2)})` : "");
    const cells = [["text", text], ["", followed(label)], ["", verdict], ["text", response.reasons?.[at]]];
    const wrong = response.cells && label !== null && cell !== label;
    return element("tr", wrong ? "wrong" : "", ...cells.slice(0, columns.length).map((each) => element("td", ...each)));
  });
  const head = element("thead", "", element("tr", "", ...columns.map((name) => element("th", "", name))));
  return rows.length ? element("div", "scroll", element("table", "", head, element("tbody", "", ...rows))) : null;
}

function responseView(item, findings, response, at) {
  const own = findings.filter(([, one, other]) => one === at || other === at);
  const facts = [response.model, `score ${shortScore(response.score, item.responses)}`.replace("score no", "no")].filter(Boolean).join(" · ");
  const summary = element("summary", "", element("span", "", `Response ${response.id}`), element("span", "muted small", facts), ...badges(own));
  const remarks = item.remarks.filter(([shown]) => shown.length === 1 && shown[0] === at);
  const said = remarks.flatMap(([, text]) => [element("p", "eyebrow", "The judge"), element("pre", "", text)]);
  const view = element("details", "response", summary, element("pre", "", response.text), constraintTable(item, response), ...said);
  view.open = own.length > 0;
  return view;
}

function caseBody(item, findings) {
  const turns = item.messages.flatMap(([role, text]) => [element("p", "eyebrow", role), element("pre", "", text)]);
  const key = [["right", "— right"], ["reversed", "━ reversed"], ["tied", "╍ tied"], ["unread", "┅ unread"]];
  const legend = element("p", "small muted", "Arrows go from better to worse by the labels; boxes show the judge's scores.", element("br"));
  legend.append(...key.flatMap(([kind, text]) => [element("span", kind, text.replace(" ", "\u00a0")), " "]));
  const graph = item.edges.length > 0 && element("div", "", element("h3", "", "Preference graph"), element("div", "scroll", drawGraph(item)), legend);
  const disputed = (shown) => findings.some(([, one, other]) => shown.includes(one) && shown.includes(other));
  const comparisons = item.remarks.filter(([shown]) => shown.length > 1 && disputed(shown)).flatMap(([shown, text]) => {
    const letters = shown.map((at, place) => `${String.fromCharCode(65 + place)} = ${item.responses[at].id}`);
    return [element("h3", "", `The judge, with ${letters.join(", ")}`), element("pre", "", text)];
  });
  return [
    element("div", "case", element("div", "", element("h3", "", "Conversation"), ...turns), graph),
    ...item.responses.map((response, at) => responseView(item, findings, response, at)),
    ...comparisons,
  ];
}

function caseView({ item, findings }) {
  const facts = item.type + (item.tau === null ? "" : ` · tau-b ${item.tau.toFixed(2)}`);
  const preview = element("span", "preview", lastUserMessage(item).slice(0, 300));
  const view = element("details", "", element("summary", "", element("span", "", item.id), element("span", "muted small", facts), ...badges(findings), preview));
  // Built on opening, which keeps a full-size report light.
  view.addEventListener("toggle", () => view.append(...caseBody(item, findings)), { once: true });
  return view;
}

function showMore() {
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(caseView));
  more.hidden = list.children.length >= matches.length;
}

function applyFilters() {
  const { search, kind, type, category } = Object.fromEntries(new FormData(filters));
  const wanted = (item, finding) => (!kind || finding[0] === kind) && (!category || categoriesOf(item, finding).includes(category));
  matches = data.cases
    .filter((item) => (!type || item.type === type) && (!search.trim() || searchText(item).includes(search.trim().toLowerCase())))
    .map((item) => ({ item, findings: item.findings.filter((finding) => wanted(item, finding)) }))
    .filter(({ findings }) => findings.length);
  const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const total = matches.reduce((sum, { findings }) => sum + findings.length, 0);
  document.getElementById("count").textContent = `${count(total, "disagreement")} in ${count(matches.length, "instruction")}, worst first.`;
  list.replaceChildren();
  showMore();
}

// The same sheet as `report --disagreements`, for what the filters let through.
function reviewSheet() {
  const rows = matches.flatMap(({ item, findings }) =>
    findings.map((finding) => {
      const [kind, one, other] = [finding[0], item.responses[finding[1]], item.responses[finding[2]]];
      const [constraint, said] = [item.constraints[finding[3]], saidAbout(item, finding)];
      return [item.id, kind, one.id, other?.id, constraint, said, one.score, other?.score, lastUserMessage(item), one.text, other?.text];
    }),
  );
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^(?=[\t\r]|\s*[-+=@－＋＝＠])/, "'").replaceAll('"', '""')}"` : (value ?? "");
  return `\ufeff${[data.columns, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
}

for (const [name, values] of Object.entries({
  kind: data.cases.flatMap((item) => item.findings.map(([kind]) => kind)),
  type: data.cases.map((item) => item.type),
  category: data.cases.flatMap((item) => item.categories.flat()),
})) {
  filters.elements[name].append(...[...new Set(values)].sort().map((value) => new Option(value, value)));
  filters.elements[name].hidden = values.length === 0;
}
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
document.getElementById("save").addEventListener("click", () => saveFile("disagreements.csv", reviewSheet()));
applyFilters();
