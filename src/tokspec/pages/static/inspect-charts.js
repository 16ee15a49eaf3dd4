// An inspection's charts: bars for the make-up, and a plot of uses by rank.

/** One button for each name, with a bar for its amount. */
function drawBars(amounts, choose) {
  const most = Math.max(...Object.values(amounts));
  return Object.entries(amounts).filter(([, amount]) => amount).map(([name, amount]) => {
    const bar = el("span.bar");
    bar.style.width = `${(100 * amount) / most}%`;
    const button = el("button", { type: "button", value: name }, el("span", name), bar, el("span.value", number(amount)));
    button.onclick = () => choose(name);
    return button;
  });
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

const PLOT = { left: 56, right: 500, top: 28, bottom: 236 };
const SHORT_NUMBERS = new Intl.NumberFormat("en", { notation: "compact" });

/** A logarithmic scale that spans the powers of ten around `low` and `high`. */
function logScale(low, high, from, to) {
  const first = Math.floor(Math.log10(low));
  const last = Math.max(first + 1, Math.ceil(Math.log10(high)));
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => 10 ** (first + index)),
    place: (value) => from + ((to - from) * (Math.log10(value) - first)) / (last - first),
    value: (place) => 10 ** (first + ((last - first) * (place - from)) / (to - from)),
  };
}

/** Plot `uses`, which fall and are above 0. `point` takes the index under the pointer. */
function drawPlot(box, uses, rareBelow, label, point) {
  const { left, right, top, bottom } = PLOT;
  const x = logScale(1, uses.length, left, right);
  const y = logScale(Math.min(1, uses.at(-1)), Math.max(rareBelow, uses[0]), bottom, top);
  const rankAt = (place) => Math.min(uses.length, Math.max(1, Math.round(x.value(place))));
  // One point for each unit of width is as good as 260,000.
  const ranks = new Set(Array.from({ length: right - left + 1 }, (_, index) => rankAt(left + index)));
  const points = [...ranks].map((rank) => `${x.place(rank)},${y.place(uses[rank - 1])}`);
  const dot = svg("circle", { r: 4 });
  fill(box,
    svg("rect", { class: "rare", x: left, y: y.place(rareBelow), width: right - left, height: bottom - y.place(rareBelow) }),
    x.ticks.map((tick) => [
      svg("line", { x1: x.place(tick), x2: x.place(tick), y1: top, y2: bottom }),
      svg("text", { x: x.place(tick), y: bottom + 20, "text-anchor": "middle" }, SHORT_NUMBERS.format(tick)),
    ]),
    y.ticks.map((tick) => [
      svg("line", { x1: left, x2: right, y1: y.place(tick), y2: y.place(tick) }),
      svg("text", { x: left - 6, y: y.place(tick) + 4, "text-anchor": "end" }, SHORT_NUMBERS.format(tick)),
    ]),
    svg("text", { x: left, y: top - 10 }, label),
    svg("text", { x: (left + right) / 2, y: bottom + 40, "text-anchor": "middle" }, "rank"),
    svg("text", { x: left + 6, y: bottom - 6 }, "rare"),
    svg("polyline", { class: "curve", points: points.join(" ") }),
    dot);

  function show(rank) {
    dot.setAttribute("cx", x.place(rank));
    dot.setAttribute("cy", y.place(uses[rank - 1]));
    point(rank - 1);
  }
  box.onpointermove = ({ clientX, clientY }) =>
    show(rankAt(new DOMPoint(clientX, clientY).matrixTransform(box.getScreenCTM().inverse()).x));
  show(1);
}
