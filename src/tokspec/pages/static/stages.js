// One explanation, stage by stage. The model's work comes as a first list of pieces, and for each
// move the edits [at, taken, made] that lead to the next list.

const MODELS = {
  BPE: ["Merge", "Rules apply in the order in which they were learned. Those that change nothing here are skipped."],
  WordPiece: ["Match", "Each word gives up the longest piece in the vocabulary, from the left, until nothing is left."],
  Unigram: ["Choose", "Of all the ways to segment a word, the one whose scores add up to the most wins."],
  WordLevel: ["Look up", "Each word is in the vocabulary, or it is unknown."],
};

/** The pieces after some moves, and the places of those that the last one made. */
function stateAfter({ start, moves }, amount) {
  const pieces = [...start];
  const edits = moves.slice(0, amount).flatMap((move) => move.edits);
  for (const [at, taken, made] of edits) pieces.splice(at, taken, ...made);
  return { pieces, fresh: new Set(moves[amount - 1]?.edits.map(([at]) => at)) };
}

/** A token over its id. One with an affix keeps it, or ##ing and ing would look the same. */
function drawNumbered({ id, token, piece: [text, look] }, colour) {
  const hasAffix = token.startsWith(text) || token.endsWith(text);
  return [drawAlone(hasAffix ? token : text, look, colour), el("small", id)];
}

function drawSum(left, right, joined) {
  const result = joined && [" → ", drawAlone(joined, PARTIAL, 2)];
  return el("span.sum", drawAlone(left, PARTIAL, 0), " + ", drawAlone(right, PARTIAL, 1), result);
}

function drawMove(move) {
  const [text, look] = move.edits[0][2][0];
  if (move.rule) return drawSum(move.left, move.right, text);
  const rest = move.right && [" leaves ", drawAlone(move.right, PARTIAL, 1)];
  return el("span.sum", drawAlone(text, look, 2), rest);
}

function factsOf(move, model) {
  const facts = [
    move.rule && `rule ${number(move.rule)}`,
    move.count && `seen ${amountOf(move.count, "time")} in training`,
    move.edits.length > 1 && `${move.edits.length} places`,
    move.score !== null && `score ${move.score.toFixed(2)}`,
    model === "BPE" && !move.rule && "the whole word is a token, which goes before any rule",
  ];
  return facts.filter(Boolean).join(" · ");
}

/** A stage's result and, if it is not the text that went in, how the two differ. */
function drawResult(stretches, sameNote, otherNote) {
  const result = stretches.map(([, after]) => after).join("");
  if (stretches.every(([before, after]) => before === after)) return [drawProse(result), sameNote];
  const marked = (text) => visible(text.replaceAll(" ", "␣"));
  const parts = stretches.map(([before, after]) =>
    before === after ? before : [before && el("del", marked(before)), after && el("ins", marked(after))]);
  return [drawProse(result), otherNote, el("p.changes", { dir: directionOf(result) }, parts)];
}

function drawTable(headings, rows) {
  const head = el("thead", el("tr", headings.map((text) => el("th", { scope: "col" }, text))));
  return el("table", head, el("tbody", rows.map((row) => el("tr", row.map((c) => el("td", c))))));
}

class Stages {
  constructor() {
    this.stepper = new Stepper(byId("steps"), (at) => this.showStep(at));
    byId("moves").ontoggle = () => this.showMoves();
    byId("inputs").ontoggle = () => this.showInputs();
  }

  show(explanation, step) {
    const { passages, model, moves } = (this.explanation = explanation);
    this.direction = directionOf(passages.map((passage) => passage.text).join(""));
    fill(byId("normalized"), passages.map(({ text, normalized, normalizing }) =>
      text === normalized
        ? el("p.muted", "Nothing changes.")
        : drawResult(normalizing, null, el("p.verdict.muted", "What changed:"))));
    [...byId("words").children].forEach((box, index) => {
      box.dir = directionOf(passages[index]?.text ?? "");
      redraw(box, passages[index]?.words ?? [], (word) => el("bdi", visible(word.replaceAll(" ", "␣"))));
    });
    [byId("work-title").textContent, byId("work-about").textContent] = MODELS[model];
    this.stepper.reset(moves.length, step);
    this.showMoves();
    this.showTokens();
    this.showInputs();
    fill(byId("decoded"), passages.map(({ round_trip }) => drawResult(
      round_trip,
      el("p.verdict.good", "Exactly the text that went in."),
      el("p.verdict.bad", "Not the text that went in:"),
    )));
  }

  showStep(at) {
    const { moves, model } = this.explanation;
    const { pieces, fresh } = stateAfter(this.explanation, at);
    const nodes = drawPieces(byId("state"), pieces, this.direction);
    nodes.forEach((node, index) => node.classList.toggle("fresh", fresh.has(index)));
    const move = moves[at - 1];
    const size = amountOf(pieces.length, "piece");
    const facts = move ? factsOf(move, model) : moves.length ? "Before the first step" : "No step applies";
    fill(byId("move"), move && drawMove(move), el("span.muted", [facts, size].filter(Boolean).join(" · ")));
    byId("moves").querySelectorAll("tbody tr").forEach((row, index) => {
      row.ariaCurrent = index + 1 === at ? "step" : null;
    });
  }

  showMoves() {
    const { moves, model } = this.explanation;
    const rows = (byId("moves").open ? moves : []).map((move, index) => {
      const button = el("button.link", { type: "button" }, `Step ${index + 1}`);
      button.onclick = () => this.stepper.choose(index + 1);
      return [button, drawMove(move), el("span.muted", factsOf(move, model))];
    });
    fill(byId("moves").lastElementChild, drawTable(["Step", "What happens", "Detail"], rows));
  }

  showTokens() {
    const { tokens } = this.explanation;
    const added = tokens.filter((token) => token.mask).length;
    byId("tokens-about").textContent =
      `${amountOf(tokens.length, "token")}${added ? `, ${added} of them added by the post-processor` : ""}.`;
    byId("tokens").dir = this.direction;
    const colours = coloursOf(tokens.map((token) => token.piece));
    const items = tokens.map((token, index) => [token, colours[index]]);
    redraw(byId("tokens"), items, (item) => el("span", drawNumbered(...item)));
  }

  showInputs() {
    const rows = (byId("inputs").open ? this.explanation.tokens : []).map((token) => [
      drawAlone(...token.piece),
      el("bdi.spelling", visible(token.token)),
      token.id,
      token.type_id,
      token.mask,
    ]);
    const headings = ["Text", "In the vocabulary", "Id", "Type id", "Mask"];
    fill(byId("inputs").lastElementChild, drawTable(headings, rows));
  }
}
