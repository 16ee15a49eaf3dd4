// One explanation, stage by stage. The model's work comes as a first list of pieces, and for each
// move the edits [at, taken, made] that lead to the next list.

const EXAMPLES = 5;
const MODELS = {
  BPE: ["Merge", "Rules apply in the order in which they were learned. Those that change nothing here are skipped."],
  WordPiece: ["Match", "Each word gives up the longest piece in the vocabulary, from the left, until nothing is left."],
  Unigram: ["Choose", "Of all the ways to segment a word, the one whose scores add up to the most wins. An unknown character scores 10 less than the lowest score in the vocabulary, which may be a special token's."],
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
    move.unknown !== null && "not in the vocabulary",
    move.score !== null && `score ${move.score.toFixed(2)}`,
    move.word_score !== null && `word total ${move.word_score.toFixed(2)}`,
    model === "BPE" && !move.rule && "the whole word is a token, which goes before any rule",
  ];
  return facts.filter(Boolean).join(" · ");
}

/** A word in a box. Without a pre-tokenizer it is the whole text, and each line gets its own direction. */
function drawPreToken([parts, classes]) {
  const lines = [[]];
  for (const part of parts) {
    lines.at(-1).push(part);
    if (!isText(part) && part[1].includes("↵") && part !== parts.at(-1)) lines.push([]);
  }
  const drawOne = (line) => (lines.length > 1 ? drawAlone([line, classes]) : el("span.alone", drawPiece([line, classes])));
  return el("span.box", lines.map(drawOne));
}

/** A text with a stage's changes in place. */
function drawInPlace(spans) {
  const lines = [{ text: "", nodes: [] }];
  const add = (text, node, endsLine) => {
    lines.at(-1).text += text;
    lines.at(-1).nodes.push(node);
    if (endsLine) lines.push({ text: "", nodes: [] });
  };
  const side = (tag, [parts]) => parts.length > 0 && el(tag, drawParts(parts));
  for (const span of spans) {
    if (isText(span)) linesOf(span).forEach((line) => add(line, line, line.endsWith("\n")));
    else if (span.recoded) add(span.recoded, el("u", span.recoded));
    else add(textOf([span.before]), [side("del", span.before), side("ins", span.after)], is(span.before, "ends-line"));
  }
  return el("p.changes", lines.map(({ text, nodes }) => drawLine(text, nodes)));
}

/** One kind of change: some examples, and a button that shows the rest. */
function drawKind([how, changes]) {
  const side = (piece, colour) => (piece[0].length ? drawAlone(piece, colour) : "nothing");
  const examples = changes.map(([before, after]) => el("span.sum", side(before, 3), " → ", side(after, 2)));
  const rest = examples.slice(EXAMPLES);
  const more = el("button.link.screen-only", { type: "button" }, `and ${number(rest.length)} more`);
  more.onclick = () => {
    rest.forEach((example) => example.classList.remove("print-only"));
    more.remove();
  };
  rest.forEach((example) => example.classList.add("print-only"));
  return el("li", el("b", `${how}:`), examples, rest.length > 0 && more);
}

const drawChanges = ({ spans, kinds }) => [drawInPlace(spans), el("ul.kinds", kinds.map(drawKind))];

class Stages {
  constructor() {
    this.stepper = new Stepper(byId("steps"), (at) => this.showStep(at));
    // In the lab, these may open before the first answer.
    byId("moves").ontoggle = () => this.explanation && this.showMoves();
    byId("inputs").ontoggle = () => this.explanation && this.showInputs();
  }

  /** Call `draw(box, passage, index)` for each text, with its box in a stage. */
  eachPassage(id, selector, draw) {
    const { passages } = this.explanation;
    passageBoxes(byId(id), passages.length, selector).forEach((box, index) => draw(box, passages[index], index));
  }

  show(explanation, step) {
    const { tokenizer, model, passages, moves, total_score: total } = (this.explanation = explanation);
    this.eachPassage("normalized", "div", (box, { normalized }) => fill(box, normalized.kinds.length
      ? [drawProse(normalized.text), el("p.verdict.muted", "What changed:"), drawChanges(normalized)]
      : el("p.muted", "Nothing changes.")));
    this.eachPassage("words", "div.words", (box, { words }) => drawArranged(box, words, words, drawPreToken));
    const [title, about] = MODELS[model];
    fill(byId("work-title"), title);
    fill(byId("work-about"), `${model}. ${about}`, total !== null && ` The total score of this text is ${total.toFixed(2)}.`);
    this.stepper.reset(moves.length, step, [tokenizer, passages.map(({ text }) => text)]);
    this.showMoves();
    this.showTokens();
    this.showInputs();
    this.eachPassage("decoded", "div", (box, { decoded }) => fill(box,
      drawProse(decoded.text),
      decoded.kinds.length
        ? [el("p.verdict.bad", "Not the text that went in:"), drawChanges(decoded)]
        : el("p.verdict.good", "Exactly the text that went in.")));
  }

  showStep(at) {
    const { moves, model } = this.explanation;
    const pieces = stateAfter(this.explanation, at);
    this.eachPassage("state", "div.pieces.large", (box, _, index) => {
      const own = pieces.filter((cell) => cell.passage === index);
      const nodes = drawPieces(box, own.map((cell) => cell.piece));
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
    this.eachPassage("tokens", "div.numbered", (box, { tokens }) => drawTokens(box, tokens));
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
