// The comparison: a card for each tokenizer, the chart, the viewer and the table.

const tokenizers = data.tokenizers.map((summary) => summary.tokenizer);
const languages = [...new Set(data.rows.map((row) => row.language))];
const sentences = new Map(data.sentences);
const rowsIn = (language) => data.rows.filter((row) => row.language === language);
const isParallel = (language) => rowsIn(language).some((row) => row.premium !== null);
const seriesOf = (name) => `series-${tokenizers.indexOf(name) % 6}`;
const drawName = (name) => el("span.name", el(`span.dot.${seriesOf(name)}`), el("bdi", name));
const percent = (share) => `${100 * share}%`;

/** The language that a file's stem names, as the browser knows it. */
function localeOf(stem) {
  const isCode = isParallel(stem) && /^[a-z]{2,3}([-_]([A-Z][a-z]{3}|[A-Z]{2}))?$/.test(stem);
  return isCode ? new Intl.Locale(stem.replace("_", "-")) : null;
}

const NAMES = new Intl.DisplayNames("en", { type: "language", fallback: "none" });
const plainNames = languages.map((stem) => NAMES.of(localeOf(stem)?.language ?? "qaa") ?? stem);
const names = new Map(languages.map((stem, index) => {
  const name = plainNames[index];
  const isShared = plainNames.indexOf(name) !== plainNames.lastIndexOf(name);
  return [stem, isShared && name !== stem ? `${name} (${stem})` : name];
}));

/** Reads Python's format specifications, such as ",.0f" and ".1%". */
function write(value, style) {
  const [, digits, kind] = style.match(/\.(\d)([f%])/);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value?.toLocaleString("en", { ...options, style: kind === "%" ? "percent" : "decimal" }) ?? "–";
}

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

function drawSummary(summary) {
  const scripts = Object.entries(summary.scripts);
  const largest = scripts.slice(0, 4);
  const figure = (value, label) => el("div", el("b", value), el("span.muted", label));
  const isBest = tokenizers.length > 1 && !summary.lossy_in.length
    && summary.tokens === data.tokenizers[tokenizers.indexOf(data.best)].tokens;
  return el("section.card",
    el("h2", drawName(summary.tokenizer),
      isBest && el("span.badge.good", "fewest tokens"),
      summary.lossy_in.length > 0 && el("span.badge.bad", "loses text")),
    el("div.figures",
      figure(number(summary.tokens), "tokens in all"),
      summary.worst_language && figure(
        `${write(summary.worst_premium, ".2f")}×`, `worst premium: ${names.get(summary.worst_language)}`),
      figure(number(summary.vocab_size), `ids, ${summary.model}`)),
    el(`div.scripts.${seriesOf(summary.tokenizer)}`, { "aria-hidden": true }, largest.map(([, share], index) =>
      styled(el("span"), { width: percent(share), opacity: 1 - 0.22 * index }))),
    el("details",
      el("summary", "Vocabulary: ", largest.map(([name, share]) => `${name} ${write(share, ".0%")}`).join(" · ")),
      el("p.muted", scripts.map(([name, share]) => `${name} ${write(share, ".2%")}`).join(" · "))));
}

function drawChart() {
  const key = data.reference ? "premium" : "bytes_per_token";
  const reference = names.get(data.reference);
  byId("chart-title").textContent = reference ? `Premium over ${reference}` : "Bytes for each token";
  byId("chart-about").textContent = reference
    ? `Tokens for the same sentences, with ${reference} as 1. The line spans eight sentences in ten.`
    : "The longer the bar, the fewer tokens the text needs.";
  if (data.rows.some((row) => row.lossy)) byId("chart-about").append(" A striped bar marks a tokenizer that loses text.");
  const greatest = (language) => Math.max(...rowsIn(language).map((row) => row[key]));
  const charted = languages.filter(greatest).sort((a, b) => greatest(b) - greatest(a));
  const end = Math.max(...data.rows.flatMap((row) => [row[key], row.premium_high]));
  const drawBar = (row) => {
    const [value, low, high] = [row[key] / end, row.premium_low / end, row.premium_high / end];
    const label = `${write(row[key], ".2f")}${row.lossy ? " !" : ""}`;
    return el(`span.track.${seriesOf(row.tokenizer)}`,
      { title: `${row.tokenizer}: ${label.replace("!", "(loses text)")}` },
      styled(el(row.lossy ? "span.bar.lossy" : "span.bar"), { width: percent(value) }),
      high > low && styled(el("span.spread"), { left: percent(low), width: percent(high - low) }),
      styled(el("span.value", label), { left: percent(Math.max(value, high)) }));
  };
  fill(byId("chart"), charted.map((language) => {
    const figures = rowsIn(language).map((row) => `${row.tokenizer} ${write(row[key], ".2f")}`);
    const about = { type: "button", value: language, "aria-label": `${names.get(language)}: ${figures.join(", ")}` };
    const button = el("button", about, el("bdi", names.get(language)), el("span.bars", rowsIn(language).map(drawBar)));
    button.onclick = () => {
      byId("language").value = language;
      chooseLanguage();
      byId("viewer").scrollIntoView({ block: "nearest" });
    };
    return button;
  }));
  return charted;
}

function drawSide(language, place) {
  const sentence = sentences.get(language)[place];
  const text = { dir: directionOf(sentence.text), lang: localeOf(language) ?? "" };
  const choice = byId("tokenizer").value;
  const sizes = `${amountOf(sentence.characters, "character")} · ${amountOf(sentence.bytes, "byte")}`;
  return el("div.side",
    el("h3", el("bdi", names.get(language)), el("span.muted", sizes, sentence.is_cut && " · the start of a longer line")),
    el("p.prose", text, sentence.text),
    sentence.cuts.map((cut, index) => {
      if (choice !== "all" && Number(choice) !== index) return null;
      const box = el("div.pieces", text);
      drawPieces(box, cut.map((at) => data.pieces[at]), text.dir);
      return [el("p.under", drawName(tokenizers[index]), el("b", amountOf(cut.length, "token"))), box];
    }));
}

function showSentence() {
  const language = byId("language").value;
  const sides = new Set([language, isParallel(language) ? data.reference : language]);
  fill(byId("sides"), [...sides].map((side) => drawSide(side, byId("sentence").selectedIndex)));
}

function chooseLanguage() {
  const language = byId("language").value;
  const listed = sentences.get(isParallel(language) ? data.reference : language);
  // The page opens on a sentence that is quick to take in.
  const distances = listed.map(({ characters }) => Math.abs(characters - 70));
  const current = byId("sentence").selectedIndex;
  const place = current < 0 ? distances.indexOf(Math.min(...distances)) : current;
  fill(byId("sentence"), listed.map(({ text }, index) => el("option", `${index + 1}. ${[...text].slice(0, 100).join("")}`)));
  byId("sentence").selectedIndex = Math.min(place, listed.length - 1);
  for (const button of byId("chart").children) button.ariaPressed = button.value === language;
  showSentence();
}

function drawFigures() {
  const columns = [
    { key: "language", heading: "language", draw: (row) => el("bdi", { title: row.language }, names.get(row.language)) },
    { key: "tokenizer", heading: "tokenizer", draw: (row) => [
      drawName(row.tokenizer),
      row.lossy && el("span.badge.bad", "loses text"),
      row.best && tokenizers.length > 1 && el("span.badge.good", "fewest"),
    ] },
    ...data.columns.map((column) => ({ ...column, draw: (row) => write(row[column.key], column.style) })),
  ];
  const body = el("tbody");
  const drawRows = (rows) => fill(body, rows.map((row) => el("tr", columns.map(({ draw }) => el("td", draw(row))))));
  const heads = columns.map(({ key, heading, meaning }) => {
    const button = el("button.link", { type: "button", title: meaning ?? "" }, heading);
    const head = el("th", { scope: "col" }, button);
    const valueOf = (row) => (key === "language" ? names.get(row.language) : row[key]);
    button.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      drawRows([...data.rows].sort((first, second) => {
        const [a, b] = [valueOf(first), valueOf(second)];
        if (a === null || b === null) return (a === null) - (b === null);
        return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
      }));
    };
    return head;
  });
  fill(byId("figures"), el("thead", el("tr", heads)), drawRows(languages.flatMap(rowsIn)));
}

fill(byId("summaries"), data.tokenizers.map(drawSummary));
drawFigures();
const byName = [...languages].sort((a, b) => names.get(a).localeCompare(names.get(b)));
fill(byId("language"), byName.map((stem) => el("option", { value: stem }, names.get(stem))));
fill(byId("tokenizer"),
  tokenizers.length > 1 && el("option", { value: "all" }, "All"),
  tokenizers.map((name, index) => el("option", { value: index }, name)));
byId("language").value = drawChart()[0] ?? languages[0];
byId("language").onchange = chooseLanguage;
byId("tokenizer").onchange = byId("sentence").onchange = showSentence;
chooseLanguage();
