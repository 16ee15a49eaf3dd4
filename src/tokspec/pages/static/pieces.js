// The token view, and the few helpers that every page needs. Text reaches the page only as text
// nodes. A piece is [text, look], where look holds the bits of analysis/tokens.py.

const data = JSON.parse(document.getElementById("data").textContent);
const [WORD_START, PARTIAL, SPECIAL, UNKNOWN] = [1, 2, 4, 8];
const COLOURS = 6;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const CURSIVE = /(?=\p{L})[\p{scx=Arabic}\p{scx=Syriac}\p{scx=Nko}\p{scx=Adlam}]/u;
// Controls, odd spaces and format characters. A joiner inside an emoji is left to do its work.
const UNSEEN = String.raw`(?!(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f])\u200d\p{Extended_Pictographic}| )[\p{Cc}\p{Cf}\p{Z}]`;
const WITH_UNSEEN = new RegExp(`(${UNSEEN})`, "u");
const WITH_BYTES = new RegExp(`(${UNSEEN}|<0x[89A-F][0-9A-F]>)`, "u");
const SIGNS = { "\n": "↵", "\r": "␍", "\t": "⇥", "\u200c": "¦", "\u200d": "ZWJ", "\xa0": "⍽" };

const byId = (id) => document.getElementById(id);
const NUMBERS = new Intl.NumberFormat("en");
const number = (value) => NUMBERS.format(value);
const amountOf = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** el("p.muted", {title: "…"}, "text", node, [more]). The attributes are optional. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const drawnIn = new WeakMap();

/**
 * Show one element for each item, and return them. A keystroke changes few items, so the elements
 * of those before and after the change stay, which saves most of the time that drawing takes.
 */
function redraw(box, items, draw) {
  const keys = items.map((item) => JSON.stringify(item));
  const old = drawnIn.get(box) ?? [];
  const most = Math.min(old.length, keys.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === keys[head]) head += 1;
  while (head + tail < most && old.at(-1 - tail) === keys.at(-1 - tail)) tail += 1;
  const nodes = [...box.children];
  for (const node of nodes.slice(head, old.length - tail)) node.remove();
  const made = document.createDocumentFragment();
  for (const item of items.slice(head, items.length - tail)) made.append(draw(item));
  box.insertBefore(made, nodes[old.length - tail] ?? null);
  drawnIn.set(box, keys);
  return [...box.children];
}

/** By most of the letters, since a Persian sentence may well start with a Latin name. */
function directionOf(text) {
  const letters = text.replace(/<0x..>/g, "").match(/\p{L}/gu) ?? [];
  const leftward = letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length;
  return 2 * leftward > letters.length ? "rtl" : "ltr";
}

const drawProse = (text) => el("p.prose", { dir: directionOf(text) }, text);

/** Text in which bytes, and characters that have no shape, can be seen. */
function visible(text, hasBytes = false) {
  return text.split(hasBytes ? WITH_BYTES : WITH_UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("<0x")) return el("span.byte", part.slice(3, 5));
    const code = `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    const sign = el("span.sign", { title: code }, SIGNS[part] ?? code);
    // The non-joiner stays, or the letters on its two sides would join.
    return part === "\u200c" ? [part, sign] : sign;
  });
}

function drawPiece([text, look], colour = 0) {
  const isBlank = /^ +$/.test(text);
  const node = el("span.piece", isBlank ? "·".repeat(text.length) : visible(text, look & PARTIAL));
  const hasDirection = /[\p{L}\p{N}]/u.test(text) && !(look & PARTIAL);
  const classes = {
    [`colour-${colour}`]: true,
    start: look & WORD_START && text.trim(),
    special: look & SPECIAL,
    unknown: look & UNKNOWN,
    blank: isBlank,
    short: text.length <= 20,
    cursive: CURSIVE.test(text),
    [/\p{L}/u.test(text) && RIGHT_TO_LEFT.test(text) ? "rtl" : "ltr"]: hasDirection,
  };
  node.className += ` ${Object.keys(classes).filter((name) => classes[name]).join(" ")}`;
  return node;
}

/** A piece that stands by itself, as in a rule, where its spaces would be missed. */
function drawAlone(text, look = PARTIAL, colour = 0) {
  const piece = drawPiece([text.replace(/^ +| +$/g, (run) => "␣".repeat(run.length)), look], colour);
  piece.classList.remove("start");
  return el("bdi.alone", piece);
}

/**
 * Fill a box with pieces, and return their elements. They are plain inline text, so the browser
 * orders right-to-left runs and joins cursive letters as it would in the sentence itself.
 */
function drawPieces(box, pieces, direction) {
  const colours = coloursOf(pieces);
  const items = pieces.map(([text, look], index) => {
    const before = pieces[index - 1];
    const isFirst = !(look & SPECIAL) && (!before || (index === 1 && before[1] & SPECIAL));
    // The space that a piece begins with is drawn as the gap before its mark.
    const shown = look & WORD_START && /^ \S/.test(text) ? text.slice(1) : text;
    const gap = before && look & WORD_START && before[0].trim() && text.trim() ? " " : "";
    return [gap, [shown, look | (isFirst ? WORD_START : 0)], colours[index]];
  });
  box.dir = direction;
  const draw = ([gap, piece, colour]) =>
    el("span", gap, drawPiece(piece, colour), piece[0].endsWith("\n") && el("br"));
  return redraw(box, items, draw).map((node) => node.firstElementChild);
}

/** A colour follows from a piece's text, so that typing elsewhere leaves it alone. */
function coloursOf(pieces) {
  let last;
  return pieces.map(([text]) => {
    const colour = [...text].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % COLOURS;
    return (last = colour === last ? (colour + 1) % COLOURS : colour);
  });
}

// In a notebook the page is in a frame, which should be as tall as the page.
if (window.frameElement) {
  const page = document.documentElement;
  new ResizeObserver(() => (frameElement.style.height = `${page.offsetHeight + 2}px`)).observe(page);
}
