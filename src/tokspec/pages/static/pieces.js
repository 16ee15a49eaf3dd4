// Draw pieces. A piece is [parts, classes], as pipeline/display.py decided them.

const COLOURS = 6;
const is = ([, classes], name) => classes.split(" ").includes(name);

const drawParts = (parts) => parts.map((part) => (typeof part === "string" ? part : el(`span.${part[0]}`, part[1])));

function drawPiece([parts, classes], colour = 0) {
  const node = el("span", { class: `piece colour-${colour} ${classes}` }, drawParts(parts));
  node.classList.toggle("short", node.textContent.length <= 20);
  return node;
}

/** A piece that stands by itself, as in a rule, in its own direction. */
function drawAlone(piece, colour = 0) {
  return el("span.alone", { dir: is(piece, "rtl") ? "rtl" : "ltr" }, drawPiece(piece, colour));
}

/** A box that takes its place in a line as the piece in it would. */
function drawBoxed(piece, ...children) {
  return el("span", { class: `boxed ${piece[1]}` }, el("span.box", children));
}

/**
 * Fill a box with pieces, and return their elements. They are plain inline text, so the browser
 * orders right-to-left runs and joins cursive letters as it would in the sentence itself.
 */
function drawPieces(box, pieces, direction) {
  const colours = coloursOf(pieces);
  const first = pieces.findIndex((piece) => !is(piece, "special"));
  const items = pieces.map((piece, index) => {
    const [parts, classes] = piece;
    const gap = index > 0 && is(piece, "start") && !is(pieces[index - 1], "blank") ? " " : "";
    // The space that a piece begins with is drawn as the gap before its bar.
    const shown = is(piece, "spaced") ? parts.slice(1) : parts;
    const opens = index === first && !is(piece, "blank");
    return [gap, [shown, opens ? `${classes} start` : classes], colours[index]];
  });
  box.dir = direction;
  // A line may wrap after any piece, but for one whose letters join those of the next.
  const ending = (piece) => (is(piece, "break") ? el("br") : !is(piece, "cursive") && el("wbr"));
  const draw = ([gap, piece, colour]) => el("span", gap, drawPiece(piece, colour), ending(piece));
  return redraw(box, items, draw).map((node) => node.firstElementChild);
}

/** A colour follows from a piece's text, so that typing elsewhere leaves it alone. */
function coloursOf(pieces) {
  let last;
  return pieces.map(([parts]) => {
    const colour = [...String(parts)].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % COLOURS;
    return (last = colour === last ? (colour + 1) % COLOURS : colour);
  });
}

/** One box for each text of a pair, labelled if there are two. Boxes that are there are kept. */
function passageBoxes(parent, amount, selector = "div") {
  if (parent.children.length !== amount) {
    const labels = amount > 1 ? ["First text", "Second text"] : [null];
    fill(parent, labels.slice(0, amount).map((label) => el("div.passage", label && el("p.muted", label), el(selector))));
  }
  return [...parent.children].map((passage) => passage.lastElementChild);
}
