// The row that the reader sets, and the controls for each of its columns.

const DIALS = data.nomogram?.dials ?? [];
const BLANK_ROW = new Float64Array(DIALS.length).fill(NaN);
// Of all rows for -1, and otherwise of that class.
const typicalRow = (c) => Float64Array.from(DIALS, (dial) => dial.stops[dial.typical[c + 1]]);

const current = { row: typicalRow(-1), watchers: [] };
// A watcher is told whether the reader has let go.
const onMove = (watcher) => current.watchers.push(watcher);

function setRow(row, settled = true) {
  current.row = row;
  for (const watcher of current.watchers) watcher(settled);
}

const move = (d, x, settled) => setRow(current.row.with(d, x), settled);

function nearestStop({ stops }, x) {
  const above = Math.min(stretch(stops, x) - 1, stops.length - 1);
  return above > 0 && x - stops[above - 1] < stops[above] - x ? above - 1 : above;
}

// A lean report knows the scores only at the stops.
function allowed(dial, x) {
  return data.nomogram.lean ? dial.stops[nearestStop(dial, x)] : Math.max(x, dial.least ?? x);
}

function spelt(dial, x) {
  if (Number.isNaN(x)) return "blank";
  return dial.kind === "choice" ? dial.labels[x] : dial.kind === "date" ? day(x) : number(x);
}

function dialControls(dial, d) {
  const id = `dial-${d}`;
  const name = h("label", { for: id, title: dial.name }, own(dial.name));
  const controls = (dial.kind === "number" ? numberControls : choiceControls)(dial, d, id);
  return h("div", { class: "dial" }, name, controls);
}

function choiceControls(dial, d, id) {
  const labels = ["(blank)", ...dial.stops.map((x) => spelt(dial, x))];
  const onchange = () => move(d, dial.stops[select.value - 1] ?? NaN, true);
  const select = h("select", { id, onchange }, options(labels));
  onMove(() => (select.value = 1 + dial.stops.indexOf(current.row[d])));
  return select;
}

function numberControls(dial, d, id) {
  const typed = () => (box.value === "" ? NaN : allowed(dial, box.valueAsNumber));
  const box = h("input", {
    id,
    type: "number",
    step: "any",
    placeholder: "blank",
    oninput: () => move(d, typed(), false),
    onchange: () => move(d, typed(), true),
  });
  const slider = h("input", {
    type: "range",
    max: dial.stops.length - 1,
    "aria-label": dial.name,
    oninput: () => move(d, dial.stops[slider.value], false),
    onchange: () => move(d, dial.stops[slider.value], true),
  });
  onMove((settled) => {
    const x = current.row[d];
    if (settled || document.activeElement !== box) box.value = Number.isNaN(x) ? "" : x;
    if (!Number.isNaN(x)) slider.value = nearestStop(dial, x);
    slider.classList.toggle("blank", Number.isNaN(x));
    slider.setAttribute("aria-valuetext", spelt(dial, x));
  });
  return h("div", { class: "pair" }, slider, box);
}

// The call that gives the same answer in Python.
function asPython(row) {
  const literal = (x) => (typeof x === "boolean" ? (x ? "True" : "False") : JSON.stringify(x));
  const cells = DIALS.flatMap((dial, d) => {
    if (Number.isNaN(row[d])) return [];
    const value = { choice: () => dial.choices[row[d]], date: () => day(row[d]) }[dial.kind];
    return `    ${literal(dial.key)}: ${literal(value ? value() : row[d])},\n`;
  });
  return `model.predict_proba_one({\n${cells.join("")}})`;
}
