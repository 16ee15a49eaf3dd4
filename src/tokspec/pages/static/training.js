// The lab's trainer, round by round.

let training;
const rowOf = (...cells) => el("tr", cells.map((cell) => el("td", cell)));
const pieceOf = (text) => training.pieces.get(text);
const drawTexts = (...texts) => drawSum(...texts.map(pieceOf));

function drawWord(pieces, winner) {
  const box = el("div.pieces");
  const nodes = drawPieces(box, pieces.map(pieceOf));
  pieces.forEach((text, index) => {
    if (text !== winner?.[0] || pieces[index + 1] !== winner[1]) return;
    for (const node of nodes.slice(index, index + 2)) node.classList.add("fresh");
  });
  return box;
}

function showRound(at) {
  const { words, pairs, all_pairs: allPairs, winner } = training.rounds[at];
  const most = pairs[0]?.[2];
  const isTie = pairs[1]?.[2] === most;
  const outcome = winner
    ? `wins with ${number(most)} and becomes rule ${at + 1}${isTie ? ". Of equal counts, the pair met first wins here (ties: first_seen)" : ""}.`
    : pairs.length ? "The last merge is done." : "Every word is one token, so no pair is left.";
  fill(byId("winner"), winner && drawTexts(...winner, winner.join("")), el("span.muted", outcome));
  fill(byId("round-words"), words.map((word, index) =>
    rowOf(drawWord(word, winner), `× ${number(training.counts[index])}`)));
  fill(byId("round-pairs"), pairs.map(([left, right, count], index) => {
    const bar = el("span.count");
    bar.style.width = `${(3 * count) / most}rem`;
    const row = rowOf(drawTexts(left, right), [bar, number(count)]);
    row.classList.toggle("winner", Boolean(winner) && index === 0);
    return row;
  }));
  fill(byId("pairs-about"), allPairs > pairs.length && `The ${pairs.length} most frequent of ${number(allPairs)} pairs.`);
  const learned = training.rounds.slice(0, at + 1).filter((round) => round.winner);
  fill(byId("round-rules"), learned.map((round, index) => rowOf(drawTexts(...round.winner), `rule ${index + 1}`)));
}

const rounds = new Stepper(
  byId("rounds"),
  (at) => training && showRound(at),
  (at, last) => (at < last ? `${at + 1} of ${last}` : `${last} done`),
);

function showTraining(answer) {
  training = { ...answer, pieces: new Map(answer.pieces) };
  rounds.reset(answer.rounds.length - 1, 0, [answer.counts, answer.rounds[0].words, answer.rounds.length]);
}
