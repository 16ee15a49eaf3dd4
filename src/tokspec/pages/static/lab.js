// The live page. Every piece on it comes from the server, which asks the real tokenizer.

const chosen = () => Number(document.querySelector("[name=tokenizer]:checked").value);

/** A function that asks a question. What is typed while it waits is asked once, afterwards. */
function asker(question, problem, request, show) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      let asked;
      while (asked !== JSON.stringify(request())) {
        asked = JSON.stringify(request());
        const answer = await post(question, asked);
        problem.textContent = answer.error?.replace(/^./, (first) => first.toUpperCase()) ?? "";
        if (!answer.error) show(answer);
      }
    } finally {
      isBusy = false;
    }
  };
}

async function post(question, body) {
  const headers = { "Content-Type": "application/json" };
  try {
    const response = await fetch(`api/${question}`, { method: "POST", headers, body });
    return await response.json();
  } catch {
    return { error: "The lab does not answer. Is `tokspec lab` still running?" };
  }
}

// Applying the rules.

const stages = new Stages();
const cards = [...byId("cuts").children];

const explain = asker(
  "explain",
  byId("text-problem"),
  () => ({ text: byId("text").value, pair: byId("pair").value || null, tokenizer: chosen() }),
  ({ cuts, explanation }) => {
    cuts.forEach(({ pieces, error }, index) => {
      const box = cards[index].querySelector(".pieces");
      cards[index].querySelector(".amount").textContent = pieces ? amountOf(pieces.length, "token") : "";
      cards[index].querySelector(".problem").textContent = error ?? "";
      drawPieces(box, pieces ?? [], directionOf(byId("text").value));
    });
    byId("stages").hidden = !explanation;
    if (explanation) stages.show(explanation, Infinity);
  },
);

// The vocabulary.

const ORIGINS = {
  merged: "These merges make it from its characters:",
  alphabet: "It is in the alphabet, with which every word starts. No merge makes it.",
  byte: "It stands for one byte of a character that the vocabulary lacks.",
  added: "It is an added token: it is found in the text before the model sees any word.",
  listed: "This model has no merges. The token is an entry in its list.",
  unreachable: "No merges lead to it from its own characters.",
};
let examined = 0;

const examine = asker(
  "origin",
  byId("query-problem"),
  () => ({ id: examined, tokenizer: chosen() }),
  (token) => {
    for (const button of byId("found").children) button.ariaPressed = Number(button.value) === token.id;
    const rows = (token.moves ?? []).map((move) => [drawMove(move), el("span.muted", factsOf(move))]);
    fill(
      byId("origin"),
      el("p.move", drawAlone(...token.piece, 2),
        el("span.muted", `id ${token.id} · in the vocabulary as `, el("bdi.spelling", visible(token.token)))),
      el("p", ORIGINS[token.kind]),
      rows.length > 0 && el("div.scroll", drawTable(["Merge", "Detail"], rows)),
    );
  },
);

const search = asker(
  "search",
  byId("query-problem"),
  () => ({ query: byId("query").value, tokenizer: chosen() }),
  ({ total, tokens }) => {
    const shown = total > tokens.length ? `, of which ${tokens.length} are shown` : "";
    byId("found-about").textContent = `${amountOf(total, "token")}${shown}.`;
    fill(byId("found"), tokens.map((token) => {
      const button = el("button", { type: "button", value: token.id }, drawNumbered(token));
      button.onclick = () => {
        examined = token.id;
        examine();
      };
      return button;
    }));
    fill(byId("origin"));
    byId("found").firstChild?.click();
  },
);

// Learning the rules.

let training;
const rowOf = (...cells) => el("tr", cells.map((cell) => el("td", cell)));

function drawWord(pieces, winner) {
  const box = el("div.pieces");
  const nodes = drawPieces(box, pieces.map((text) => [text, 0]), directionOf(pieces.join("")));
  pieces.forEach((text, index) => {
    if (text !== winner?.[0] || pieces[index + 1] !== winner[1]) return;
    for (const node of nodes.slice(index, index + 2)) node.classList.add("fresh");
  });
  return box;
}

function showRound(at) {
  const { words, pairs, winner } = training.rounds[at];
  const most = pairs[0]?.[2];
  const isTie = pairs[1]?.[2] === most;
  const outcome = winner
    ? `wins with ${number(most)} and becomes rule ${at + 1}${isTie ? ". Of equal counts, the pair met first wins" : ""}.`
    : pairs.length ? "The last merge is done." : "Every word is one token, so no pair is left.";
  fill(byId("winner"), winner && drawSum(...winner, winner.join("")), el("span.muted", outcome));
  fill(byId("round-words"), words.map((word, index) =>
    rowOf(drawWord(word, winner), `× ${number(training.counts[index])}`)));
  fill(byId("round-pairs"), pairs.map(([left, right, count], index) => {
    const bar = el("span.count");
    bar.style.width = `${(3 * count) / most}rem`;
    const row = rowOf(drawSum(left, right), [bar, number(count)]);
    row.classList.toggle("winner", Boolean(winner) && index === 0);
    return row;
  }));
  const learned = training.rounds.slice(0, at + 1).filter((round) => round.winner);
  fill(byId("round-rules"), learned.map((round, index) => rowOf(drawSum(...round.winner), `rule ${index + 1}`)));
}

const rounds = new Stepper(
  byId("rounds"),
  (at) => training && showRound(at),
  (at, last) => (at < last ? `${at + 1} of ${last}` : `${last} done`),
);

const train = asker(
  "train",
  byId("counts-problem"),
  () => ({ counts: byId("counts").value, merges: byId("merges").valueAsNumber }),
  (answer) => {
    training = answer;
    rounds.reset(answer.rounds.length - 1, 0);
  },
);

function follow() {
  for (const name of document.querySelectorAll(".chosen")) name.textContent = data.tokenizers[chosen()].name;
  return Promise.all([explain(), search()]);
}

for (const card of cards) card.querySelector(".pieces").onclick = () => card.querySelector("input").click();
byId("cuts").onchange = follow;
byId("text").oninput = byId("pair").oninput = explain;
byId("query").oninput = search;
byId("counts").oninput = byId("merges").oninput = train;
byId("text").value ||= data.text;
follow().then(train);
