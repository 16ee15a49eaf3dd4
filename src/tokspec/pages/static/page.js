// The helpers that every page needs. Text reaches a page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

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

function drawTable(headings, rows) {
  const head = el("thead", el("tr", headings.map((text) => el("th", { scope: "col" }, text))));
  return el("table", head, el("tbody", rows.map((row) => el("tr", row.map((cell) => el("td", cell))))));
}

/** What this tab keeps across a reload. A notebook's frames keep nothing, as they all have one address. */
function memoryOf(name) {
  const key = `tokspec ${location.pathname} ${name}`;
  return {
    read() {
      try {
        return JSON.parse(sessionStorage.getItem(key)) ?? {};
      } catch {
        return {};
      }
    },
    write(value) {
      try {
        if (location.protocol !== "about:") sessionStorage.setItem(key, JSON.stringify(value));
      } catch {}
    },
  };
}

const memory = memoryOf("page");

for (const details of document.querySelectorAll("details.more[id]")) {
  const own = memoryOf(details.id);
  details.open = Boolean(own.read().isOpen);
  details.addEventListener("toggle", () => own.write({ isOpen: details.open }));
}

// On paper nothing can be unfolded.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details.more:not([open])")];
  for (const details of folded) {
    details.open = true;
    details.ontoggle?.();
  }
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

// In a notebook the page is in a frame, which should be as tall as the page.
if (window.frameElement) {
  const page = document.documentElement;
  new ResizeObserver(() => (frameElement.style.height = `${page.offsetHeight + 2}px`)).observe(page);
}
