// Draw one piece, or plain text. A piece is [parts, classes], as pipeline/display.py decided them.

// The blocks that Unicode sets aside for right-to-left scripts.
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const ENCLOSED = /\p{Ps}[^\p{Ps}\p{Pe}]*\p{Pe}|"[^"]*"|«[^»]*»|“[^”]*”|(?<!\p{L})'[^']*'/gu;

const is = ([, classes], name) => classes.split(" ").includes(name);
const isText = (part) => typeof part === "string";

/** A part is plain text or [kind, content]. Only a `source` holds further parts. */
function drawParts(parts) {
  return parts.map((part) => {
    if (isText(part)) return part;
    const [kind, content] = part;
    return el(`span.${kind}`, kind === "source" ? drawParts(content) : content);
  });
}

/** The direction of most letters, or null if there is none. */
function directionOf(text) {
  const letters = text.match(/\p{L}/gu);
  if (!letters) return null;
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

/**
 * A line runs the way of its first and last letters. Where they disagree, as when Persian starts with a
 * Latin name, most letters decide. What it quotes or brackets does not count: `print("سلام دنیا")` is code.
 */
function lineDirection(text) {
  const letters = text.replace(ENCLOSED, "").match(/\p{L}/gu) ?? text.match(/\p{L}/gu);
  if (!letters) return "ltr";
  const first = directionOf(letters[0]);
  return first === directionOf(letters.at(-1)) ? first : directionOf(letters.join(""));
}

function drawPiece([parts, classes], colour = 0) {
  const node = el("span", { class: `piece colour-${colour} ${classes}` }, drawParts(parts));
  node.classList.toggle("short", node.textContent.length <= 20);
  return node;
}

/** A piece that stands by itself, as in a rule, in its own direction. */
function drawAlone(piece, colour = 0) {
  const direction = directionOf(piece[0].filter(isText).join("")) ?? "ltr";
  return el("span.alone", { dir: direction }, drawPiece(piece, colour));
}

const drawLine = (text, ...children) => el("span.line", { dir: lineDirection(text) }, children);

/** Split a text after each line feed. */
const linesOf = (text) => text.split(/(?<=\n)/);

/** Plain text, with each line in its own direction. */
const drawProse = (text) => el("p.prose", linesOf(text).map((line) => drawLine(line, line)));
