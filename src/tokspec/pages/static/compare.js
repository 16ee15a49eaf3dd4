// The comparison. The headline, the charts, the pieces and the table are all drawn from `state`.

const sentences = new Map(data.sentences);
const premiumsIn = (code) => rowsIn(code).filter((row) => row.premium && row.premium[0] !== null);
const isParallel = (code) => premiumsIn(code).length > 0;
const PREMIUM_END = Math.max(...[...languages.keys()].flatMap(premiumsIn).map((row) => Math.max(row.premium[0], row.premium_high?.[0] ?? 0)));
const PREMIUM_ABOUT = data.reference && `Also called parity: each tokenizer against its own tokens for ${nameOf(data.reference)}.
  It tells how evenly one treats languages, not which needs fewer tokens. The line spans eight sentences in ten.`;

// All languages share one scale, so that their bars can be compared.
const TOKENS_END = Math.max(1, ...data.rows.map((row) => row.tokens[0]));

// What was remembered may be of an earlier page under this name.
const kept = memory.read();
const canSortBy = (key) => ["language", "tokenizer"].includes(key) || data.columns.some((column) => column.key === key);
// With no language, the page is about all of them.
const state = {
  language: languages.size === 1 ? data.languages[0].code : languages.has(kept.language) ? kept.language : "",
  view: (data.reference && kept.view) || "tokens",
  sentence: kept.sentence ?? null,
  sorting: canSortBy(kept.sorting?.key) ? kept.sorting : { key: "language", order: "ascending" },
};

function change(changes) {
  Object.assign(state, changes);
  memory.write(state);
  byId("language").value = state.language;
  for (const input of byId("overview").querySelectorAll("input")) input.checked = input.value === state.view;
  showAnswer();
  showPieces();
  showChart();
  if ("language" in changes || "sorting" in changes) showFigures();
}

function showFigures() {
  const rows = state.language ? rowsIn(state.language) : data.rows;
  fill(byId("figures-title"), state.language ? `All figures for ${nameOf(state.language)}` : "All figures");
  fill(byId("figures"), drawFigureTable(rows, data.columns, state.sorting)).scrollTop = 0;
  showOutOfView();
}

const showOutOfView = () => fill(byId("out-of-view"), outOfView(byId("figures")));

function drawBar(tokenizer, share, isLossy, ...more) {
  const bar = styled(el(isLossy ? "span.bar.lossy" : "span.bar"), { width: percent(share) });
  return inColourOf(tokenizer, el("span.track", bar, more));
}

function drawPremiumBar(row) {
  const [low, high] = [row.premium_low, row.premium_high].map((figure) => (figure?.[0] ?? 0) / PREMIUM_END);
  const spread = styled(el("span.spread"), { left: percent(low), width: percent(high - low) });
  return drawBar(row.tokenizer, row.premium[0] / PREMIUM_END, row.lossy, spread);
}

const mostTokens = (entries) => Math.max(1, ...entries.map((entry) => entry.tokens));

function drawLoss(tokenizer) {
  const losses = data.losses.filter((loss) => loss.tokenizer === tokenizer);
  if (!state.language) return el("p.loss.bad", `Loses text in ${losses.map((loss) => nameOf(loss.language)).join(", ")}.`);
  const { kinds } = losses.find((loss) => loss.language === state.language);
  const row = rowsIn(state.language).find((own) => own.tokenizer === tokenizer);
  return el("p.loss", el("span.bad", `Loses ${row.lost_share[1]} of the text, so its count is too low.`),
    kinds.map(([kind, examples]) => [el("span.muted", kind), examples.map((piece) => drawAlone(piece, 3))]));
}

function showAnswer() {
  const { headline, entries } = languages.get(state.language) ?? data.overall;
  fill(byId("headline"), headline);
  fill(byId("ranking-title"), state.language ? `Tokens for ${nameOf(state.language)}` : "Tokens in all");
  fill(byId("ranking"), entries.map((entry) => el("div.entry",
    el("p", drawName(entry.tokenizer), drawBadges(entry), el("b", number(entry.tokens)),
      entry.excess && el("span.muted", entry.excess), entry.cost && el("span.muted", `costs ${entry.cost}`)),
    entries.length > 1 && drawBar(entry.tokenizer, entry.tokens / mostTokens(entries), entry.is_lossy),
    entry.is_lossy && drawLoss(entry.tokenizer))));
  const premiums = state.language === data.reference ? [] : premiumsIn(state.language);
  byId("premium").hidden = !premiums.length;
  fill(byId("premium"), premiums.length > 0 && [
    el("h3", `Premium over ${nameOf(data.reference)}`),
    el("p.muted", PREMIUM_ABOUT),
    premiums.map((row) => el("div.entry",
      el("p", drawName(row.tokenizer), drawLossBadge(row.lossy), el("b", `${row.premium[1]}×`)), drawPremiumBar(row))),
  ]);
}

function drawLanguage({ code, name, entries }) {
  const line = (tokenizer, bar, value, note) => [el("bdi", tokenizer), bar, el("span.value", value, " ", note)];
  const loses = () => el("span.bad", "loses text");
  const standing = (entry) => (entry.badge ? el("span.good", entry.badge) : el("span.muted", entry.excess));
  const lines = state.view === "premium"
    ? premiumsIn(code).map((row) => line(row.tokenizer, drawPremiumBar(row), `${row.premium[1]}×`, row.lossy && loses()))
    : entries.map((entry) => line(entry.tokenizer, drawBar(entry.tokenizer, entry.tokens / TOKENS_END, entry.is_lossy),
      number(entry.tokens), entry.is_lossy ? loses() : standing(entry)));
  const about = { type: "button", value: code, "aria-pressed": code === state.language };
  return lines.length > 0 && el("button", about, el("b", name), lines);
}

function showChart() {
  fill(byId("chart-about"), state.view === "premium" ? PREMIUM_ABOUT : "The shorter the bar, the fewer tokens. All bars have one scale. Choose a group to see it above.");
  fill(byId("chart"), [...languages.values()].map(drawLanguage));
}

function drawSide(code, place) {
  const sentence = sentences.get(code)[place];
  const sizes = `${amountOf(sentence.characters, "character")} · ${amountOf(sentence.bytes, "byte")}`;
  return el("div.side",
    el("h3", el("bdi", nameOf(code)), el("span.muted", sizes, sentence.is_truncated && " · the start of a longer line")),
    drawProse(sentence.text),
    rowsIn(code).map((row, index) => {
      const [box, places] = [el("div.pieces"), sentence.tokens[index]];
      drawPieces(box, places.map((at) => data.pieces[at]));
      const first = sentence.tokens[0].length;
      const ratio = index > 0 && first > 0 && el("span.muted.ratio", `${(places.length / first).toFixed(2)}× ${tokenizers[0]}`);
      return [el("p.under", drawName(row.tokenizer), el("b", amountOf(places.length, "token")), ratio, drawLossBadge(row.lossy)), box];
    }));
}

/** The language in which the tokenizers differ most, or else the costliest. */
function tellingLanguage() {
  const spread = ({ entries }) => mostTokens(entries) / Math.min(...entries.map((entry) => entry.tokens || 1));
  return data.languages.toSorted((a, b) => spread(a) - spread(b) || mostTokens(a.entries) - mostTokens(b.entries)).at(-1).code;
}

function showPieces() {
  const code = state.language || tellingLanguage();
  const reference = isParallel(code) ? data.reference : code;
  const listed = sentences.get(reference);
  // The page opens on a sentence that is quick to take in.
  const distances = listed.map(({ characters }) => Math.abs(characters - 70));
  const place = Math.min(state.sentence ?? distances.indexOf(Math.min(...distances)), listed.length - 1);
  fill(byId("sentence"), listed.map(({ text }, index) => el("option", `${index + 1}. \u2068${[...text].slice(0, 100).join("")}\u2069`)));
  byId("sentences").hidden = listed.length < 2;
  byId("sentence").selectedIndex = place;
  fill(byId("sides"), place >= 0 && drawSide(code, place));
  byId("reference").hidden = reference === code;
  fill(byId("reference").lastElementChild, reference !== code && drawSide(reference, place));
}

fill(byId("summaries"), data.tokenizers.map(drawSummary));
fill(byId("language"),
  languages.size > 1 && el("option", { value: "" }, "All"),
  [...languages.values()].map(({ code, name }) => el("option", { value: code }, name)));
byId("languages").hidden = byId("overview").hidden = languages.size === 1;
byId("language").onchange = ({ target }) => change({ language: target.value });
byId("sentence").onchange = ({ target }) => change({ sentence: target.selectedIndex });
byId("overview").onchange = ({ target }) => change({ view: target.value });
byId("chart").onclick = ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  change({ language: button.value });
  byId("language").focus();
  scrollTo(0, 0);
};
byId("figures").onclick = ({ target }) => {
  const key = target.closest("button")?.value;
  if (!key) return;
  const turns = state.sorting.key === key && state.sorting.order === "ascending";
  change({ sorting: { key, order: turns ? "descending" : "ascending" } });
  byId("figures").querySelector(`[value=${key}]`).focus({ preventScroll: true });
};
byId("figures").onscroll = showOutOfView;
new ResizeObserver(showOutOfView).observe(byId("figures"));
addEventListener("beforeprint", () => fill(byId("printed"), drawPrintedTables(state.sorting)));
addEventListener("afterprint", () => fill(byId("printed")));
change(state);
