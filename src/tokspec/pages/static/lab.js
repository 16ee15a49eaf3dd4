// The live page. Its state is one value, which the tab remembers and no URL holds. Each panel asks
// the server about the state, and draws its heading and its data together from the answer.

const PATIENCE_MS = 400;
const RETRY_MS = 1000;
const FIELDS = ["text", "pair", "query", "counts", "merges"];

let state = {
  chosen: null, text: data.text, pair: "", hasPair: false, query: "", pages: 1, examined: null, counts: data.counts, merges: data.merges,
  ...memory.read(),
  lab: data.lab,
};

function change(changes) {
  state = { ...state, ...changes };
  memory.write(state);
  for (const id of FIELDS) {
    if (byId(id).value !== String(state[id])) byId(id).value = state[id];
  }
  byId("has-pair").open = state.hasPair;
  for (const box of document.querySelectorAll("textarea")) {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + 2}px`;
  }
  for (const panel of panels) panel.refresh();
}

const chosenIn = ({ lab, chosen }) => Math.max(0, lab.tokenizers.findIndex(({ name }) => name === chosen));
const chosenName = (asked) => asked.lab.tokenizers[chosenIn(asked)].name;

/** A message, with what stands between backticks as code. */
function drawMessage(message) {
  const parts = message.replace(/^./, (first) => first.toUpperCase()).split("`");
  return parts.map((part, index) => (index % 2 ? el("code", part) : part));
}

/** Boxes that show the answer to one question. While they do not match the state, they are dimmed. */
class Panel {
  constructor({ question, boxes, problem, request, show }) {
    Object.assign(this, { question, boxes, problem, request, show, answered: null, isBusy: false, trouble: "" });
  }

  body() {
    const request = this.request(state);
    return request && JSON.stringify({ lab: state.lab.id, ...request });
  }

  /** What is typed while an answer is on its way is asked once, afterwards. */
  async refresh() {
    const [asked, body] = [state, this.body()];
    if (this.isBusy || body === this.answered) return;
    this.isBusy = true;
    const timer = setTimeout(() => this.mark(true, this.trouble || "Waiting for the lab…"), PATIENCE_MS);
    const answer = body ? await post(this.question, body) : {};
    clearTimeout(timer);
    this.isBusy = false;
    if (!answer) {
      this.answered = undefined;
      this.mark(true, "The lab does not answer. Is `tokspec lab` still running?");
      clearTimeout(this.retry);
      this.retry = setTimeout(() => this.refresh(), RETRY_MS);
    } else if (answer.restarted) {
      this.answered = undefined;
      change({ lab: answer.restarted, examined: null });
    } else {
      this.answered = body;
      fill(byId(this.problem), answer.error && drawMessage(answer.error));
      this.mark(Boolean(answer.error) || (Boolean(this.trouble) && body !== this.body()), "");
      if (!answer.error) this.show(answer, asked);
      this.refresh();
    }
  }

  mark(isStale, trouble) {
    this.trouble = trouble;
    for (const id of this.boxes) byId(id).classList.toggle("stale", isStale);
    fill(byId("status"), drawMessage(panels.find((panel) => panel.trouble)?.trouble ?? ""));
  }
}

async function post(question, body) {
  const headers = { "Content-Type": "application/json" };
  try {
    const response = await fetch(`api/${question}`, { method: "POST", headers, body });
    return await response.json();
  } catch {
    return null;
  }
}

function drawCard({ name, model, size }) {
  const input = el("input", { type: "radio", name: "tokenizer", value: name });
  const card = el("div.card.result",
    el("label", input, el("bdi", name), el("span.muted", `${model}, ${number(size)} ids`), el("span.amount")),
    el("p.problem"),
    el("div.passages"));
  card.lastElementChild.onclick = () => input.click();
  return card;
}

const stages = new Stages();

function showExplained({ results, explanation }, asked) {
  redraw(byId("results"), asked.lab.tokenizers, drawCard).forEach((card, index) => {
    const { passages = [], error = "" } = results[index];
    card.querySelector("input").checked = index === chosenIn(asked);
    fill(card.querySelector(".amount"), !error && amountOf(passages.flat().length, "token"));
    fill(card.querySelector(".problem"), drawMessage(error));
    passageBoxes(card.lastElementChild, passages.length, "div.pieces")
      .forEach((box, place) => drawPieces(box, passages[place]));
  });
  fill(byId("applied"), chosenName(asked));
  byId("stages").hidden = !explanation;
  if (explanation) stages.show(explanation, Infinity);
}

const panels = [
  new Panel({
    question: "explain",
    boxes: ["results", "stages"],
    problem: "text-problem",
    request: (now) => ({ text: now.text, pair: (now.hasPair && now.pair) || null, tokenizer: chosenIn(now) }),
    show: showExplained,
  }),
  new Panel({
    question: "search",
    boxes: ["found", "found-about"],
    problem: "query-problem",
    request: (now) => ({ query: now.query, pages: now.pages, tokenizer: chosenIn(now) }),
    show(answer, asked) {
      // The examined token stays through a reload, and when more are shown.
      const search = { query: asked.query, tokenizer: chosenIn(asked) };
      const isSameSearch = state.examined?.query === search.query && state.examined.tokenizer === search.tokenizer;
      const kept = isSameSearch && answer.tokens.find(({ id }) => id === state.examined.id);
      const examined = (kept || answer.tokens[0])?.id ?? null;
      fill(byId("searched"), chosenName(asked));
      showFound(answer, asked.query, examined);
      change({ examined: examined === null ? null : { id: examined, ...search } });
    },
  }),
  new Panel({
    question: "origin",
    boxes: ["origin"],
    problem: "query-problem",
    request: (now) => now.examined,
    show: (answer, asked) => (asked.examined ? showOrigin(answer) : fill(byId("origin"))),
  }),
  new Panel({
    question: "train",
    boxes: ["training"],
    problem: "counts-problem",
    request: (now) => ({ counts: now.counts, merges: Number(now.merges) }),
    show: showTraining,
  }),
];

for (const id of FIELDS) byId(id).oninput = ({ target }) => change({ [id]: target.value });
byId("query").oninput = ({ target }) => change({ query: target.value, pages: 1 });
byId("more-found").onclick = () => change({ pages: state.pages + 1 });
byId("has-pair").ontoggle = ({ target }) => change({ hasPair: target.open });
byId("results").onchange = ({ target }) => change({ chosen: target.value });
byId("found").onchange = ({ target }) => change({ examined: { ...state.examined, id: Number(target.value) } });
addEventListener("pageshow", () => change({}));
change(memory.read().lab?.id === data.lab.id ? {} : { examined: null });
