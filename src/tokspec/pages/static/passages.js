// Draw all the pieces of a text: as running text, or each in a box.

const COLOURS = 6;

/** Fill a box with `draw(item)` for each piece's item, in the lines and runs that the pieces make. */
function drawArranged(box, pieces, items, draw) {
  const drawEntry = ([kind, value]) => {
    if (kind === "piece") return draw(value);
    return kind === "gap" ? el("span", GAP) : el(kind, { dir: value });
  };
  // A run is told from others by its direction alone, so an edit keeps it and redraws only within it.
  const fillRun = (parent, children, tag) => {
    const entries = children.map((child) => {
      if (child.children) return [tag, child.direction];
      return child === GAP ? ["gap"] : ["piece", items[child]];
    });
    redraw(parent, entries, drawEntry).forEach((node, at) => {
      if (children[at].children) fillRun(node, children[at].children, "bdi");
    });
  };
  fillRun(box, arrange(pieces), "div.line");
}

/** Fill a box with pieces as inline text, so that cursive letters join. Return their elements. */
function drawPieces(box, pieces) {
  const colours = coloursOf(pieces);
  const first = pieces.findIndex((piece) => !is(piece, "special"));
  const items = pieces.map((piece, index) => {
    const [parts, classes] = piece;
    // The space that a piece begins with is drawn as the gap before its bar.
    const shown = is(piece, "spaced") ? parts.slice(1) : parts;
    const opens = !is(piece, "blank") && (index === first || (index > 0 && is(pieces[index - 1], "ends-line")));
    return [[shown, opens ? `${classes} start` : classes], colours[index]];
  });
  // A line may wrap after any piece, but for one whose letters join those of the next.
  const draw = ([piece, colour]) => el("span", drawPiece(piece, colour), !is(piece, "cursive") && el("wbr"));
  drawArranged(box, pieces, items, draw);
  return [...box.querySelectorAll(".piece")];
}

/** Fill a box with tokens, each over its id. A token takes the direction of its run. */
function drawTokens(box, tokens) {
  const pieces = tokens.map((token) => token.piece);
  const colours = coloursOf(pieces);
  const items = tokens.map(({ id, piece }, index) => [id, piece, colours[index]]);
  drawArranged(box, pieces, items, ([id, piece, colour]) =>
    el("span.box", el("span.alone", drawPiece(piece, colour)), el("small", id)));
}

/** A token as the vocabulary lists it. */
const drawListed = ({ token: [parts] }) => el("bdi.listed", drawParts(parts));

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
