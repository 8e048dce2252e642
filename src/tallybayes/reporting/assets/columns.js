// What was learnt of the classes and the columns.

const TOGETHER = {
  table: (columns) => (columns.length === 2 ? "pair" : "table"),
  correlation: () => "joint term",
};

function classTable() {
  const most = data.classes[LARGEST_FIRST[0]].rows;
  const cells = (c) => {
    const { rows, prior } = data.classes[c];
    return [
      tagged(c),
      bar(rows / most, COLOURED ? colour(c) : undefined),
      count(rows),
      percent(prior),
    ];
  };
  const text = "The prior is a class's probability before any evidence.";
  return card("Classes", text, table(["Class", "", "#Rows", "#Prior"], LARGEST_FIRST, cells, 6));
}

function columnTable() {
  const weighed = data.columns.some((column) => column.weight != null);
  const head = ["Column", "", "#Importance", ...(weighed ? ["#Weight"] : [])];
  const cells = ({ name, family, importance, weight }) =>
    [
      [own(name), " ", h("span", { class: "chip" }, family)],
      bar(importance / (data.columns[0].importance || 1)),
      fixed(importance, 2),
      fixed(weight, 2),
    ].slice(0, head.length);
  const text = [
    "Importance is the share of the doubt about the class that a column removes on its own.",
    weighed && " Its weight is how much the tuned model listens to it, beside the others.",
  ];
  const ignored = data.ignored.length > 0 && muted("Not used: ", commas(data.ignored), ".");
  return card("Columns", text, table(head, data.columns, cells, 14), ignored);
}

const commas = (names) => names.map((name, i) => [i > 0 && ", ", own(name)]);

function togetherTable() {
  const cells = ({ kind, columns, weight }) => [
    [commas(columns), " ", h("span", { class: "chip" }, TOGETHER[kind]?.(columns) ?? kind)],
    bar(weight / data.together[0].weight),
    fixed(weight, 2),
  ];
  const text =
    "These say more together than each says alone, or share evidence that should count once.";
  return (
    data.together.length > 0 &&
    card("Counted together", text, table(["Columns", "", "#Weight"], data.together, cells, 5))
  );
}

// What to draw for each class: {c, heights}. With many classes, the picked one and all others.
function series({ roots, top }) {
  const size = roots.length / CLASSES;
  const of = (c) => range(size).map((i) => top * (roots[c * size + i] / 255) ** 2);
  if (COLOURED) return EVERY_CLASS.map((c) => ({ c, heights: of(c) }));
  const others = new Array(size).fill(0);
  const rows = data.rows - data.classes[picked.class].rows;
  for (const c of EVERY_CLASS) {
    if (c !== picked.class)
      of(c).forEach((y, i) => (others[i] += (y * data.classes[c].rows) / rows));
  }
  return [
    { c: picked.class, heights: of(picked.class) },
    { c: -1, heights: others },
  ];
}

function densityCurves(chart, width) {
  const all = series(chart);
  const x = scale(...chart.range, 4, width - 4);
  const y = scale(0, Math.max(...all.flatMap((each) => each.heights)), 136, 8);
  const spell = chart.date ? day : number;
  const areas = all.map(({ c, heights }) => {
    const along = scale(0, heights.length - 1, x.from, x.to);
    const points = heights.map((height, i) => [along(i), y(height)]);
    const area = through([[x.from, y.from], ...points, [x.to, y.from]]);
    const transform = `translate(${points[heights.indexOf(Math.max(...heights))]})`;
    return [
      svg("path", { d: area, fill: colour(c), class: "area" }),
      curve(points, colour(c)),
      svg("path", { d: shape(c), fill: colour(c), transform, class: "point" }),
    ];
  });
  const marks = ticks(x, 20 + textWidth(spell(+x.high.toPrecision(3)))).map((at) => {
    const half = textWidth(spell(at)) / 2;
    return [
      line(x(at), y.from, x(at), y.from + 4, "zero"),
      label(clamp(x(at), half, width - half), 155, spell(at)),
    ];
  });
  const description = `The density of ${chart.name} in each class, from ${spell(x.low)} to ${spell(x.high)}`;
  return picture(width, 160, description, areas, line(x.from, y.from, x.to, y.from, "zero"), marks);
}

function shareBars(chart, width) {
  const all = series(chart);
  const thick = clamp(Math.floor(100 / (all.length * chart.labels.length)), 4, 10);
  const step = Math.max(all.length * (thick + 1) + 10, 18);
  const left = Math.min(0.42 * width, Math.max(...chart.labels.map(textWidth))) + 9;
  const x = scale(0, Math.max(...all.flatMap((each) => each.heights)), left, width - 16);
  const bottom = step * chart.labels.length;
  const bars = chart.labels.map((text, v) => [
    label(
      left - 8,
      (v + 0.5) * step + 4,
      [shortened(text, left - 8), svg("title", {}, text)],
      "end",
    ),
    v > 0 && line(0, v * step, width, v * step, "grid"),
    all.map(({ c, heights }, k) => {
      const y = (v + 0.5) * step + (k - all.length / 2) * (thick + 1);
      return svg("rect", {
        x: left,
        y,
        width: x(heights[v]) - left,
        height: thick,
        rx: 1,
        fill: colour(c),
      });
    }),
  ]);
  const marks = ticks(x, 40).map((at) => [
    line(x(at), 0, x(at), bottom, at ? "grid" : "zero"),
    label(x(at), bottom + 16, `${number(100 * at)}%`),
  ]);
  return picture(
    width,
    bottom + 21,
    `The share of each class's rows at each value of ${chart.name}`,
    marks,
    bars,
  );
}

function distributions() {
  function tile(chart) {
    const plot = sized((width) => (chart.range ? densityCurves : shareBars)(chart, width));
    if (!COLOURED) onPick(plot.redraw);
    const cut =
      chart.values > chart.labels?.length &&
      `${chart.labels.length} of ${count(chart.values)} values`;
    return h("figure", {}, h("figcaption", {}, own(chart.name), cut && h("small", {}, cut)), plot);
  }
  const text =
    "How each class's training rows are spread over a column, the most important first. The further apart the classes lie, the more it says.";
  return (
    data.charts.length > 0 &&
    card(
      "Each column by class",
      text,
      legend(),
      gradually(h("div", { class: "tiles" }), data.charts, 6, tile),
    )
  );
}
