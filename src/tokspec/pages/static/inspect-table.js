// The table of all tokens. It searches and sorts ids, and draws only one page of rows.
// A column is {values}, by id, or {names, values} with an index into the names for each id.

const ROWS_ON_A_PAGE = 100;
const FIRST_COLUMNS = "id text uses weighted_uses documents status step_to kind script source passage".split(" ");
const ids = Uint32Array.from({ length: data.size }, (_, id) => id);

function valueOf(key, id) {
  if (key === "id") return id;
  const { names, values } = data.columns[key] ?? {};
  return (names ? names[values[id]] : values?.[id]) ?? null;
}

/** The data has a piece only for a token that is more than plain text after at most one space. */
function pieceOf(id) {
  const text = valueOf("text", id);
  return data.pieces[id] ?? [text.startsWith(" ") ? [["sign", "␣"], text.slice(1)] : [text], ""];
}

const drawToken = (id) => drawAlone(pieceOf(id));
const drawAmount = (value) => number(value < 10 ? value : Math.round(value));

/** Mark the token's text in its passage, nearest to where it was used. A normalizer may have changed its case. */
function drawPassage(id) {
  const [passage, text] = [valueOf("passage", id), valueOf("text", id).trim()].map((each) => each.replaceAll("\n", "↵"));
  const used = [...passage].slice(0, data.passage_offsets[id]).join("").length;
  const [start] = Array.from({ length: passage.length }, (_, index) => index)
    .filter((index) => passage.slice(index, index + text.length).toLowerCase() === text.toLowerCase())
    .sort((a, b) => Math.abs(a - used) - Math.abs(b - used) || b - a);
  if (!text || start === undefined) return el("bdi.muted", passage);
  const end = start + text.length;
  return el("bdi.muted", passage.slice(0, start), el("mark", passage.slice(start, end)), passage.slice(end));
}

function drawCell(key, id) {
  const value = valueOf(key, id);
  if (value === null) return el("td");
  if (key === "text") return el("td", { title: valueOf("token", id) }, drawToken(id));
  if (key === "step_to") return el("td", drawToken(value));
  if (key === "passage") return el("td", drawPassage(id));
  if (typeof value === "string") return el("td", el("bdi", value));
  return el("td.amount", key === "id" ? String(id) : drawAmount(value));
}

const HEADINGS = { text: "token", weighted_uses: "weighted uses", step_to: "a step towards" };
const isAmount = (key) => !data.columns[key]?.names && !["text", "step_to", "passage"].includes(key);

/** `drawHeading` takes a column's key and its name. */
function drawTokenTable(keys, shown, drawHeading = (key, name) => name) {
  const headings = keys.map((key) => el(isAmount(key) ? "th.amount" : "th", { scope: "col" }, drawHeading(key, HEADINGS[key] ?? key)));
  const rows = Array.from(shown, (id) => el("tr", keys.map((key) => drawCell(key, id))));
  return el("table", el("thead", el("tr", headings)), el("tbody", rows));
}

let forms;

/** Each token as it reads, as the vocabulary lists it and as it is drawn, between NULs. */
function searchedForms() {
  return (forms ??= Array.from(ids, (id) => {
    const text = valueOf("text", id);
    const drawn = data.pieces[id]?.[0].map((part) => (typeof part === "string" ? part : part[1])).join("");
    return `\0${text}\0${valueOf("token", id)}\0${drawn ?? text.replace(" ", "␣")}\0`.toLowerCase();
  }));
}

const USES = {
  unused: (id) => valueOf("status", id) === "unused",
  rare: (id) => valueOf("status", id) === "rare",
  "a step": (id) => valueOf("step_to", id) !== null,
  "unused, and no step": (id) => USES.unused(id) && !USES["a step"](id),
  "in one document": (id) => valueOf("documents", id) === 1 && valueOf("status", id) !== null,
};

function filtered(order, { search, kind, script, use }) {
  let found = order;
  if (kind) found = found.filter((id) => valueOf("kind", id) === kind);
  if (script) found = found.filter((id) => valueOf("script", id) === script);
  if (use) found = found.filter(USES[use]);
  if (!search) return found;
  // The terminal puts the name of an invisible character in brackets, and the page in a box.
  const [all, query] = [searchedForms(), search.replace(/<(ZW[A-Z]+|U\+[0-9A-F]+)>/g, "$1").toLowerCase()];
  const wantedId = /^\d+$/.test(search) ? Number(search) : -1;
  found = found.filter((id) => all[id].includes(query) || id === wantedId);
  if (order !== ids) return found;
  // Unless the reader has sorted, what was asked for comes before what only holds it.
  const [alone, spaced] = [`\0${query}\0`, `\0 ${query}\0`];
  const isExact = (id) => id === wantedId || all[id].includes(alone) || all[id].includes(spaced);
  return [...found.filter(isExact), ...found.filter((id) => !isExact(id))];
}

let lastSorted = {};

/** What is not known comes last, in either order. */
function sorted({ key, order }) {
  if (key === "id") return order === "ascending" ? ids : ids.toReversed();
  if (lastSorted.key !== key || lastSorted.order !== order) {
    const values = Array.from(ids, (id) => valueOf(key, id));
    const sign = order === "ascending" ? 1 : -1;
    const known = Array.from(ids.filter((id) => values[id] !== null));
    known.sort((a, b) => (values[a] < values[b] ? -sign : values[a] > values[b] ? sign : 0));
    lastSorted = { key, order, ids: Uint32Array.from([...known, ...ids.filter((id) => values[id] === null)]) };
  }
  return lastSorted.ids;
}

const FILTERS = { search: null, kind: Object.keys(data.kinds), script: Object.keys(data.scripts), use: Object.keys(USES) };
const fields = Object.keys(FILTERS).map(byId).filter(Boolean);
// What a reviewer looks at first comes first, and each source's own uses last.
const tableKeys = [...new Set([...FIRST_COLUMNS, ...Object.keys(data.columns)])]
  .filter((key) => key === "id" || (key !== "token" && data.columns[key]));
const view = { key: "id", order: "ascending", page: 0, filters: {} };
let found = ids;

function drawSortButton(key, name) {
  const button = el("button.link", { type: "button", value: key }, name);
  if (key === view.key) button.dataset.order = view.order;
  button.onclick = () => {
    const first = isAmount(key) && key !== "id" ? "descending" : "ascending";
    const other = view.order === "ascending" ? "descending" : "ascending";
    showTokens({ key, order: key === view.key ? other : first });
    byId("tokens").querySelector("[data-order]").focus({ preventScroll: true });
  };
  return button;
}

function showPage(page) {
  view.page = page;
  const first = page * ROWS_ON_A_PAGE;
  const shown = found.slice(first, first + ROWS_ON_A_PAGE);
  const range = found.length > ROWS_ON_A_PAGE && `${number(first + 1)} to ${number(first + shown.length)} of `;
  fill(byId("shown"), range, amountOf(found.length, "token"));
  fill(byId("tokens"), drawTokenTable(tableKeys, shown, drawSortButton)).scrollTop = 0;
  byId("tokens").querySelector("th:has([data-order])").ariaSort = view.order;
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + ROWS_ON_A_PAGE >= found.length;
  memory.write(view);
}

function showTokens(change = {}) {
  Object.assign(view, change);
  view.filters = Object.fromEntries(fields.map((field) => [field.id, field.value]));
  found = filtered(sorted(view), view.filters);
  showPage(Math.min(change.page ?? 0, Math.floor(Math.max(0, found.length - 1) / ROWS_ON_A_PAGE)));
}

function setFilters(filters = {}) {
  for (const field of fields) field.value = filters[field.id] ?? "";
}

/** List only the tokens of one kind, script or use. */
function listOnly(filters) {
  setFilters(filters);
  showTokens();
  byId("all").scrollIntoView();
}

function startTable() {
  for (const field of fields) {
    const options = FILTERS[field.id]?.map((name) => el("option", name));
    if (options) fill(field, el("option", { value: "" }, "any"), options);
    field.oninput = () => showTokens();
  }
  byId("previous").onclick = () => showPage(view.page - 1);
  byId("next").onclick = () => showPage(view.page + 1);
  const earlier = memory.read();
  setFilters(earlier.filters);
  showTokens(tableKeys.includes(earlier.key) ? earlier : {});
}
