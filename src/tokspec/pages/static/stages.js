// One explanation, stage by stage. The model's work comes as a first list of pieces, and for each
// move the edits [at, taken, made] that lead to the next list.

const MODELS = {
  BPE: ["Merge", "Rules apply in the order in which they were learned. Those that change nothing here are skipped."],
  WordPiece: ["Match", "Each word gives up the longest piece in the vocabulary, from the left, until nothing is left."],
  Unigram: ["Choose", "Of all the ways to segment a word, the one whose scores add up to the most wins."],
  WordLevel: ["Look up", "Each word is in the vocabulary, or it is unknown."],
};

/** The pieces after some moves, each with the number of its text and the move that made it. */
function stateAfter({ passages, moves }, amount) {
  const cells = passages.flatMap(({ start }, passage) => start.map((piece) => ({ piece, passage })));
  moves.slice(0, amount).forEach(({ edits }, index) => {
    for (const [at, taken, made] of edits) {
      const { passage } = cells[at];
      const isFresh = (place) => place === 0 && index === amount - 1;
      cells.splice(at, taken, ...made.map((piece, place) => ({ piece, passage, isFresh: isFresh(place) })));
    }
  });
  return cells;
}

const drawNumbered = ({ id, piece }, colour) => [drawAlone(piece, colour), el("small", id)];
const drawListed = ({ token: [parts] }) => el("bdi.listed", drawParts(parts));
const drawProse = (text, direction) => el("p.prose", { dir: direction }, text);

function drawSum(left, right, joined) {
  return el("span.sum", drawAlone(left, 0), " + ", drawAlone(right, 1), joined && [" → ", drawAlone(joined, 2)]);
}

function drawMove(move) {
  const [made, rest] = move.edits[0][2];
  if (move.rule) return drawSum(move.left, move.right, made);
  return el("span.sum", drawAlone(made, 2), rest && [" leaves ", drawAlone(rest, 1)]);
}

function factsOf(move, model) {
  const facts = [
    move.rule && `rule ${number(move.rule)}`,
    move.count && `seen ${amountOf(move.count, "time")} in training`,
    move.edits.length > 1 && `${move.edits.length} places`,
    move.score !== null && `score ${move.score.toFixed(2)}`,
    move.word_score !== null && `word total ${move.word_score.toFixed(2)}`,
    model === "BPE" && !move.rule && "the whole word is a token, which goes before any rule",
  ];
  return facts.filter(Boolean).join(" · ");
}

/** How a stage changed the text: in place, and then kind by kind. */
function drawChanges({ spans, kinds }, direction) {
  const side = (tag, [parts]) => parts.length > 0 && el(tag, drawParts(parts));
  const drawSpan = (span) => {
    if (typeof span === "string") return span;
    return span.recoded ? el("u", span.recoded) : [side("del", span.before), side("ins", span.after)];
  };
  const example = (piece, colour) => (piece[0].length ? drawAlone(piece, colour) : "nothing");
  return [
    el("p.changes", { dir: direction }, spans.map(drawSpan)),
    el("ul.kinds", kinds.map(([how, examples, amount]) => el("li",
      el("b", `${how}:`),
      examples.map(([before, after]) => el("span.sum", example(before, 3), " → ", example(after, 2))),
      amount > examples.length && `and ${number(amount - examples.length)} more`))),
  ];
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

  /** Call `draw(box, passage, index)` for each text, with its box in a stage. */
  eachPassage(id, selector, draw) {
    const { passages } = this.explanation;
    passageBoxes(byId(id), passages.length, selector).forEach((box, index) => draw(box, passages[index], index));
  }

  show(explanation, step) {
    const { model, moves, total_score: total } = (this.explanation = explanation);
    this.eachPassage("normalized", "div", (box, { normalized, direction }) => fill(box, normalized.kinds.length
      ? [drawProse(normalized.text, direction), el("p.verdict.muted", "What changed:"), drawChanges(normalized, direction)]
      : el("p.muted", "Nothing changes.")));
    this.eachPassage("words", "div.words", (box, { words, direction }) => {
      box.dir = direction;
      redraw(box, words, (word) => drawBoxed(word, drawAlone(word)));
    });
    const [title, about] = MODELS[model];
    fill(byId("work-title"), title);
    fill(byId("work-about"), about, total !== null && ` The total score of this text is ${total.toFixed(2)}.`);
    this.stepper.reset(moves.length, step);
    this.showMoves();
    this.showTokens();
    this.showInputs();
    this.eachPassage("decoded", "div", (box, { decoded, direction }) => fill(box,
      drawProse(decoded.text, direction),
      decoded.kinds.length
        ? [el("p.verdict.bad", "Not the text that went in:"), drawChanges(decoded, direction)]
        : el("p.verdict.good", "Exactly the text that went in.")));
  }

  showStep(at) {
    const { moves, model } = this.explanation;
    const pieces = stateAfter(this.explanation, at);
    this.eachPassage("state", "div.pieces.large", (box, { direction }, index) => {
      const own = pieces.filter((cell) => cell.passage === index);
      const nodes = drawPieces(box, own.map((cell) => cell.piece), direction);
      nodes.forEach((node, place) => node.classList.toggle("fresh", Boolean(own[place].isFresh)));
    });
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
    fill(byId("tokens-about"), this.explanation.tally);
    this.eachPassage("tokens", "div.numbered", (box, { tokens, direction }) => {
      box.dir = direction;
      const colours = coloursOf(tokens.map((token) => token.piece));
      const items = tokens.map((token, index) => [token, colours[index]]);
      redraw(box, items, ([token, colour]) => drawBoxed(token.piece, drawNumbered(token, colour)));
    });
  }

  showInputs() {
    const tokens = this.explanation.passages.flatMap((passage) => passage.tokens);
    const rows = (byId("inputs").open ? tokens : []).map((token) => [
      drawAlone(token.piece),
      drawListed(token),
      token.id,
      token.type_id,
      token.mask,
    ]);
    const headings = ["Text", "In the vocabulary", "Id", "Type id", "Mask"];
    fill(byId("inputs").lastElementChild, drawTable(headings, rows));
  }
}
