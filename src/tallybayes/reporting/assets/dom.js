// Elements and numbers for the page. Strings only ever become text nodes and attribute values.

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  const nodes = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...nodes);
  return element;
}

const h = (name, attributes = {}, ...children) =>
  filled(document.createElement(name), attributes, children);
const svg = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

// A user's name or value, kept from reordering the text around it.
const own = (text) => h("bdi", {}, text);
const muted = (...children) => h("p", { class: "muted" }, children);
const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);
const options = (labels) => labels.map((label, i) => h("option", { value: i }, label));

const card = (title, text, ...children) =>
  h("div", { class: "card" }, title && h("h3", {}, title), text && muted(text), children);

function bar(share, colour = "var(--accent)") {
  const style = `width:${100 * clamp(share, 0, 1)}%;background:${colour}`;
  return h("span", { class: "bar", "aria-hidden": true }, h("span", { style }));
}

// The first few items, and a button that adds more. `holder` takes the items.
function gradually(holder, items, first, draw, frame = holder) {
  let shown = 0;
  const button = h("button", { class: "more", onclick: () => add(5 * first) });
  function add(most) {
    holder.append(...items.slice(shown, shown + most).map(draw));
    shown += most;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${count(items.length - shown)} left)`;
  }
  add(items.length <= first + 2 ? first + 2 : first);
  return [frame, button];
}

// A heading that starts with # is that of a column of figures.
function table(head, items, cells, first = 10) {
  const kind = (j) => (head[j].startsWith("#") ? "figure" : head[j] ? null : "plot");
  const heads = head.map((text, j) =>
    h(text ? "th" : "td", { class: kind(j) }, text.replace("#", "")),
  );
  const line = (item) =>
    h(
      "tr",
      {},
      cells(item).map((cell, j) => h("td", { class: kind(j) }, cell)),
    );
  const body = h("tbody");
  return gradually(
    body,
    items,
    first,
    line,
    h("table", {}, h("thead", {}, h("tr", {}, heads)), body),
  );
}

const range = (n) => Array.from({ length: n }, (_, i) => i);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const minus = (text) => text.replace(/^-/, "−");
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;
const count = (n) => grouped(n < 100 ? n : Math.round(n));
const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
const fixed = (x, digits = 3) => (x == null ? "–" : minus(x.toFixed(digits)));
const day = (days) => new Date(days * 864e5).toISOString().slice(0, 10);

function signed(x) {
  if (!Number.isFinite(x)) return x > 0 ? "+∞" : x < 0 ? "−∞" : "–";
  const size = Math.abs(x) < 1e4 ? Math.abs(x).toFixed(2) : Math.abs(x).toExponential(1);
  return (+size === 0 ? "" : x > 0 ? "+" : "−") + size;
}

// Never a 0 or a 100 that is not one.
function percent(p) {
  if (p == null) return "–";
  if (p > 0 && p < 0.0005) return "< 0.1%";
  return p >= 0.9995 && p < 1 ? "> 99.9%" : `${(100 * p).toFixed(1)}%`;
}

function number(x) {
  const size = Math.abs(x);
  if (size >= 1e15 || (size && size < 1e-5)) return minus((+x.toPrecision(4)).toExponential());
  return minus(size >= 1e4 ? grouped(x) : String(+x.toPrecision(6)));
}
