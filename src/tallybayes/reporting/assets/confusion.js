// Which classes are taken for which.

// Up to this many classes, each cell has room for its count.
const MOST_COUNTED = 8;

function confusion({ classes, confusion: cells }) {
  const strength = ([truth, , rows]) => Math.sqrt(rows / classes[truth].support);
  const ink = ([truth, said]) => (truth === said ? "var(--c0)" : "var(--wrong)");
  const wrong = cells.filter(([truth, said]) => truth !== said);
  const names = ([truth, said, rows]) => [
    own(classes[truth].name),
    own(classes[said].name),
    count(rows),
  ];
  const text =
    "A line for each true class, and a column for each answer. Right answers lie on the diagonal.";
  if (classes.length <= MOST_COUNTED)
    return card("Confusion matrix", text, counted(classes, cells, strength, ink));
  const map = sized((width) => heatMap(width, classes, cells, strength, ink));
  const commonest =
    wrong.length > 0 && table(["True class", "Taken for", "#Rows"], wrong, names, 5);
  return card("Confusion matrix", text, map, commonest);
}

function counted(classes, cells, strength, ink) {
  const cell = (truth, said) => {
    const found = cells.find(([a, b]) => a === truth && b === said);
    if (!found) return h("td", { class: "muted" }, "0");
    const style = `background:color-mix(in srgb,${ink(found)} ${55 * strength(found)}%,transparent)`;
    return h("td", { style }, count(found[2]));
  };
  const head = (scope, { name }) => h("th", { scope, title: name }, own(name));
  return h(
    "table",
    { class: "matrix" },
    h(
      "tr",
      {},
      h("td", { class: "corner" }, "true ↓ answer\u00a0→"),
      EVERY_CLASS.map((c) => head("col", classes[c])),
    ),
    classes.map((each, truth) =>
      h(
        "tr",
        {},
        head("row", each),
        EVERY_CLASS.map((said) => cell(truth, said)),
      ),
    ),
  );
}

function heatMap(width, classes, cells, strength, ink) {
  const room = Math.min(0.36 * width, Math.max(...classes.map(({ name }) => textWidth(name)))) + 8;
  const named = (width - room) / classes.length >= 10;
  const left = named ? room : 0;
  const side = (width - left) / classes.length;
  const squares = cells.map((cell) => {
    const [truth, said, rows] = cell;
    const place = { x: left + said * side, y: truth * side, width: side, height: side };
    const tip = `${classes[truth].name} taken for ${classes[said].name}: ${plural(rows, "row")}`;
    return svg(
      "rect",
      { ...place, fill: ink(cell), opacity: 0.08 + 0.92 * strength(cell) },
      svg("title", {}, tip),
    );
  });
  const names = classes.map(
    ({ name }, c) =>
      named && label(left - 6, (c + 0.5) * side + 4, shortened(name, left - 6), "end", "small"),
  );
  const whole = side * classes.length;
  const ground = svg("rect", { x: left, width: whole, height: whole, class: "ground" });
  const foot = label(width, whole + 16, "answer, in the same order →", "end");
  return picture(
    width,
    whole + 22,
    "The confusion matrix as a heat map",
    ground,
    squares,
    names,
    foot,
  );
}
