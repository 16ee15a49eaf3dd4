// A comparison's figures in full: the table, and a card for each tokenizer.
// A row holds each figure as [value, text].

const tokenizers = data.tokenizers.map((summary) => summary.tokenizer);
const languages = new Map(data.languages
  .toSorted((a, b) => a.name.localeCompare(b.name))
  .map((language) => [language.code, language]));
const nameOf = (code) => languages.get(code).name;
const rowsIn = (code) => data.rows.filter((row) => row.language === code);
const percent = (share, digits = 2) => `${(100 * share).toFixed(digits)}%`;
const inTwoLines = (heading) => heading.replace(" ", "\n");
const PRINTED_COLUMNS = 8;

function styled(node, style) {
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  return node;
}

/** Steps of the golden angle give any number of tokenizers a hue each. */
const inColourOf = (name, node) => styled(node, { "--series": `oklch(.64 .15 ${262 + 137.5 * tokenizers.indexOf(name)})` });
const drawName = (name) => el("span.name", inColourOf(name, el("span.dot")), el("bdi", name));
const standingOf = (row) => languages.get(row.language).entries.find((entry) => entry.tokenizer === row.tokenizer);
const drawLossBadge = (isLossy) => isLossy && el("span.badge.bad", "loses text");
const drawBadges = ({ badge, is_lossy: isLossy }) => [badge && el("span.badge.good", badge), drawLossBadge(isLossy)];

function drawSummary(summary) {
  const scripts = Object.entries(summary.scripts);
  const largest = scripts.slice(0, 4);
  const listed = (entries, digits) => entries.map(([name, share]) => `${name} ${percent(share, digits)}`).join(" · ");
  const figure = (value, label) => el("div", el("b", value), el("span.muted", label));
  return el("section.card",
    el("h2", drawName(summary.tokenizer)),
    el("div.figures",
      figure(number(summary.vocab_size), `ids, ${summary.model}`),
      summary.worst_language && figure(`${summary.worst_premium.toFixed(2)}×`, `worst premium: ${nameOf(summary.worst_language)}`)),
    inColourOf(summary.tokenizer, el("div.scripts", { "aria-hidden": true }, largest.map(([, share], index) =>
      styled(el("span"), { width: percent(share), opacity: 1 - 0.22 * index })))),
    el("details.more", el("summary", "Vocabulary: ", listed(largest, 0)), el("p.muted", listed(scripts, 2))));
}

function sortedRows(rows, { key, order }) {
  const valueOf = (row) => ({ language: nameOf(row.language), tokenizer: row.tokenizer })[key] ?? row[key][0];
  return rows.toSorted((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (order === "ascending" ? 1 : -1) * (typeof a === "string" ? a.localeCompare(b) : a - b);
  });
}

function drawSortButton({ key, heading = key, meaning = "" }, sorting) {
  const button = el("button.link", { type: "button", value: key, title: meaning }, inTwoLines(heading));
  if (key === sorting.key) button.dataset.order = sorting.order;
  return button;
}

function drawFigureTable(rows, columns, sorting, drawHeading = drawSortButton) {
  const drawHead = (...own) => {
    const isSorted = own.some(({ key }) => key === sorting.key);
    return el("th", { scope: "col", "aria-sort": isSorted ? sorting.order : "none" }, own.map((column) => drawHeading(column, sorting)));
  };
  return el("table.figure-table",
    el("thead", el("tr", drawHead({ key: "language", heading: data.reference ? "language" : "text" }, { key: "tokenizer" }), columns.map((column) => drawHead(column)))),
    el("tbody", sortedRows(rows, sorting).map((row) => el("tr",
      el("th", { scope: "row" }, el("div", el("bdi", nameOf(row.language)), drawName(row.tokenizer), drawBadges(standingOf(row)))),
      columns.map(({ key }) => el("td", row[key][1]))))));
}

/** Say how much of a table lies outside its scrolling box, since many systems draw no scroll bar. */
function outOfView(box) {
  const frame = box.getBoundingClientRect();
  const edges = (selector) => [...box.querySelectorAll(selector)].map((node) => node.getBoundingClientRect());
  const columns = edges("thead th").filter(({ right }) => right > frame.right + 1).length;
  const rows = edges("tbody tr").filter(({ bottom }) => bottom > frame.bottom + 1).length;
  const parts = [columns && `right for ${amountOf(columns, "more column")}`, rows && `down for ${amountOf(rows, "more row")}`];
  return columns || rows ? `Scroll the table ${parts.filter(Boolean).join(", and ")}.` : "";
}

/** Paper gets every row, in as many tables as it takes to fit the columns. */
function drawPrintedTables(sorting) {
  const amount = Math.ceil(data.columns.length / PRINTED_COLUMNS);
  // Chromium repeats a table's headings on each page only if they hold no button.
  const drawHeading = ({ key, heading = key }) => el("span", inTwoLines(heading));
  return Array.from({ length: amount }, (_, index) => {
    const columns = data.columns.slice(index * PRINTED_COLUMNS, (index + 1) * PRINTED_COLUMNS);
    return drawFigureTable(data.rows, columns, sorting, drawHeading);
  });
}
