// Draw one piece, or plain text. A piece is [parts, classes], as pipeline/display.py decided them.

// The blocks that Unicode sets aside for right-to-left scripts.
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

const is = ([, classes], name) => classes.split(" ").includes(name);
const isText = (part) => typeof part === "string";
const drawParts = (parts) => parts.map((part) => (isText(part) ? part : el(`span.${part[0]}`, part[1])));

/** The direction of most letters, since Persian may well start with a Latin name. Null if there is no letter. */
function directionOf(text) {
  const letters = text.match(/\p{L}/gu);
  if (!letters) return null;
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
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

const drawLine = (text, ...children) => el("span.line", { dir: directionOf(text) ?? "ltr" }, children);

/** Split a text after each line feed. */
const linesOf = (text) => text.split(/(?<=\n)/);

/** Plain text, with each line in its own direction. */
const drawProse = (text) => el("p.prose", linesOf(text).map((line) => drawLine(line, line)));
