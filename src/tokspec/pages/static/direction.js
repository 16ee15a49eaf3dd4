// Arrange a text's pieces in lines, and each line in runs of one direction.
//
// This is Unicode's bidirectional algorithm in small, on whole pieces. Left to itself, a browser
// would tear `(i` in two, turn `);` around, and see no direction in a box or in the bytes D9 81.
//
// A unit is {text, indexes}: a piece, several that share a character, or the gap between two words.
// A run is {direction, children}, and each child is a run, a piece's index, or GAP.

const GAP = " ";
const OPPOSITE = { ltr: "rtl", rtl: "ltr" };
const NUMBER_SEPARATOR = /^[.,:/٫٬]$/;
// What belongs to a Latin word that it touches, as in C++ and </div>. A full stop belongs to the sentence.
const CODE_SYMBOLS = /^[#$%&*+/;<=>@\\^_|~]+\s*$|^\s[#$%&*+/<=>@\\^_|~]+$/;
const OPENING = /[\p{Ps}«‹]/u;
const BRACKETS = /[\p{Ps}\p{Pe}«»‹›]/gu;
const [ENCODER, DECODER] = [new TextEncoder(), new TextDecoder()];

/** Return one run for each line. */
function arrange(pieces) {
  const lines = [[]];
  pieces.forEach((piece, index) => {
    const previous = pieces[index - 1];
    if (previous && (is(previous, "ends-line") || is(piece, "starts-line"))) lines.push([]);
    const units = lines.at(-1);
    if (units.length && is(piece, "start") && !is(previous, "blank")) units.push([]);
    if (units.at(-1)?.length && continuesCharacter(piece)) units.at(-1).push(index);
    else units.push([index]);
  });
  return lines.map((line) => {
    const units = line.map((indexes) => ({ indexes, text: textOf(indexes.map((index) => pieces[index])) }));
    return runOf(units, lineDirection(units.map((unit) => unit.text).join("")));
  });
}

/** Whether a piece starts with a diacritic, or with a later byte of a character. */
function continuesCharacter([parts]) {
  const first = parts.find((part) => isText(part) || part[0] !== "affix") ?? "";
  return isText(first) ? first.startsWith("◌") : first[0] === "bytes" && /^[89AB]/.test(first[1]);
}

/** The text that some pieces stand for. A special token has no letters, and an unknown one has those it replaced. */
function textOf(pieces) {
  const bytes = pieces.flatMap((piece) => piece[0].flatMap((part) => {
    if (isText(part)) return is(piece, "special") || is(piece, "unknown") ? [] : [...ENCODER.encode(part)];
    const [kind, shown] = part;
    if (kind === "bytes") return shown.split(" ").map((byte) => parseInt(byte, 16));
    if (kind === "source") return [...ENCODER.encode(textOf([[shown, ""]]))];
    return kind === "sign" ? [...ENCODER.encode(" ")] : [];
  }));
  return DECODER.decode(new Uint8Array(bytes));
}

function runOf(units, direction) {
  const isTurned = turnedUnits(units, direction);
  const children = [];
  for (let at = 0, end; at < units.length; at = end) {
    end = at + 1;
    if (isTurned[at]) {
      while (isTurned[end]) end += 1;
      children.push(runOf(units.slice(at, end), OPPOSITE[direction]));
    } else {
      children.push(...(units[at].indexes.length ? units[at].indexes : [GAP]));
    }
  }
  return { direction, children };
}

/** Tell for each unit whether it runs against `direction`. */
function turnedUnits(units, direction) {
  const kinds = units.map(({ text }) => directionOf(text) ?? (/\p{Nd}/u.test(text) ? "number" : null));
  const isTurned = units.map(() => false);
  const isInRtl = direction === "rtl";

  // Words of the other direction take with them all that lies between, and the numbers that follow.
  let last = null;
  kinds.forEach((kind, at) => {
    if (kind === direction) last = null;
    else if (kind === "number" && last === null) isTurned[at] = isInRtl;
    else if (kind) {
      isTurned.fill(true, last ?? at, at + 1);
      last = at;
    }
  });

  // Both brackets of a pair face one way. Around a Latin word they face its way, so neither is mirrored.
  for (const [open, close] of bracketPairs(units)) {
    if (kinds.slice(open, close + 1).includes(direction)) continue;
    const neighbours = isInRtl ? isTurned.slice(Math.max(0, open - 1), close + 1) : [isTurned[open], isTurned[close]];
    if (neighbours.includes(true)) isTurned.fill(true, open, close + 1);
  }

  if (isInRtl) {
    units.forEach(({ text }, at) => {
      const touches = (other) => isTurned[other] && kinds[other] !== "number";
      if (NUMBER_SEPARATOR.test(text)) isTurned[at] ||= Boolean(isTurned[at - 1] && isTurned[at + 1]);
      if (CODE_SYMBOLS.test(text)) isTurned[at] ||= Boolean(touches(at - 1) || touches(at + 1));
    });
  }
  return isTurned;
}

/** The indexes of the units that hold each opening bracket and its closing one, inner pairs first. */
function bracketPairs(units) {
  const [open, pairs] = [[], []];
  units.forEach(({ text }, at) => {
    for (const bracket of text.match(BRACKETS) ?? []) {
      if (OPENING.test(bracket)) open.push(at);
      else if (open.length) pairs.push([open.pop(), at]);
    }
  });
  return pairs;
}
