// The page of an inspection.

const TICKED_SUSPECTS = 3;

function startLongest() {
  const choice = byId("longest-script");
  const scripts = Object.keys(data.longest_by_script).filter((name) => data.longest_by_script[name].length);
  fill(choice, el("option", { value: "" }, "any script"), scripts.map((name) => el("option", name)));
  choice.onchange = () => {
    const rows = data.longest_by_script[choice.value] ?? data.longest;
    fill(byId("longest"), rows.map(({ id }) => drawToken(id)));
  };
  choice.onchange();
}

function showUsage() {
  const { unused, rare, one_document: inOne } = data.usage;
  const documents = data.sources.reduce((sum, source) => sum + source.documents, 0);
  const figures = [
    [unused, "unused", "unused"],
    [rare, "rare", `used under ${data.rare_below} times`],
    [data.steps, "a step", "of those are steps"],
    ...(documents > 1 ? [[inOne, "in one document", "in one document"]] : []),
  ];
  fill(byId("usage"), figures.map(([amount, use, label]) => {
    const button = el("button", { type: "button", value: use }, el("b", number(amount)), el("span.muted", label));
    button.onclick = () => listOnly({ use });
    return button;
  }));

  const amounts = ["documents", "bytes", "tokens"];
  fill(byId("sources"), el("table",
    el("thead", el("tr", el("th", "source"), [...amounts, "share"].map((name) => el("th.amount", name)))),
    el("tbody", data.sources.map((source) => el("tr",
      el("td", el("bdi", source.name)),
      amounts.map((key) => el("td.amount", source[key] === null ? "not known" : number(source[key]))),
      el("td.amount", `${(100 * source.share).toFixed(1)}%`))))));
}

function showPlot() {
  const label = data.columns.weighted_uses ? "weighted uses" : "uses";
  const { values } = data.columns.weighted_uses ?? data.columns.uses;
  const ranked = Array.from(ids.filter((id) => values[id] > 0)).sort((a, b) => values[b] - values[a]);
  if (!ranked.length) return;
  const uses = ranked.map((id) => values[id]);
  drawPlot(byId("plot"), uses, data.rare_below, label, (index) =>
    fill(byId("plot-point"), `Rank ${number(index + 1)}: `, drawToken(ranked[index]), `, ${label}: ${drawAmount(uses[index])}`));
}

function startSuspects() {
  const keys = ["text", "uses", "documents", "passage"].filter((key) => data.columns[key]);
  const table = drawTokenTable(keys, data.suspects.map(({ id }) => id));
  const boxes = [...table.tBodies[0].rows].map(({ firstChild: cell }, index) => {
    const box = el("input", { type: "checkbox", autocomplete: "off" });
    box.checked = index < TICKED_SUSPECTS;
    fill(cell, el("label", box, cell.firstChild));
    return box;
  });
  table.onchange = () => {
    const entries = data.spec_entries.filter((_, index) => boxes[index].checked);
    for (const key of ["forbid", "remove"]) {
      const items = [...new Set(entries.map((entry) => entry[key]))];
      fill(byId(key), `${key}: [`, items.flatMap((item, index) => [index > 0 && ", ", el("bdi", item)]), "]");
    }
  };
  fill(byId("suspects"), table);
  table.onchange();
}

fill(byId("kinds"), drawBars(data.kinds, (kind) => listOnly({ kind })));
fill(byId("scripts"), drawBars(data.scripts, (script) => listOnly({ script })));
startLongest();
startTable();
if (data.usage) {
  showUsage();
  showPlot();
  startSuspects();
}
