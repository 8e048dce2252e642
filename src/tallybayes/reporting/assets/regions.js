// The class that the model picks across the plane of two number columns, under some of the rows.

const PLANE = range(DIALS.length).filter((d) => DIALS[d].kind === "number");
// The side of a cell in pixels, and the milliseconds of drawing between two frames.
const CELL = 4;
const SLICE = 25;

function regions() {
  const selects = [0, 1].map((side) => {
    const names = PLANE.map((d) => DIALS[d].name);
    const select = h("select", { onchange: () => plot.redraw() }, options(names));
    select.value = side;
    return select;
  });
  const rest = h(
    "select",
    { onchange: () => plot.redraw() },
    options(["blank", "as in the nomogram"]),
  );
  rest.value = isUniform(PLANE.slice(0, 2), BLANK_ROW) && DIALS.length > 2 ? 1 : 0;
  const plot = sized((width) => {
    const dials = selects.map((select) => PLANE[select.value]);
    if (dials[0] === dials[1]) return muted("Choose two different columns.");
    return plane(width, dials, +rest.value ? current.row : BLANK_ROW);
  });
  onMove((settled) => settled && +rest.value && plot.redraw());
  if (!COLOURED) onPick(plot.redraw);
  matchMedia("(prefers-color-scheme: dark)").onchange = plot.redraw;
  const controls = [
    field("Across", selects[0]),
    field("Up", selects[1]),
    DIALS.length > 2 && field("Other columns", rest),
  ];
  return card(null, null, h("div", { class: "controls" }, controls), legend(), plot);
}

// Two columns alone may never outweigh the prior, and a plane of one colour shows nothing.
function isUniform(dials, row) {
  const scoresAt = varying(row, dials);
  const [across, up] = dials.map((d) =>
    DIALS[d].stops.filter((_, i, all) => i % Math.ceil(all.length / 8) === 0),
  );
  const answers = across
    .flatMap((x) => up.map((y) => scoresAt(x, y)))
    .map((scores) => scores.indexOf(highest(scores)));
  return new Set(answers).size === 1;
}

// The stops' range, without the far outliers, and with a margin.
function extent(d) {
  const { stops, name, least } = DIALS[d];
  const cells = data.nomogram.points?.cells[d].filter((x) => !Number.isNaN(x)).sort() ?? [];
  const trimmed = (values, cut) => [values[cut], values.at(-1 - cut)];
  let [low, high] = trimmed(cells, Math.floor(cells.length / 200));
  if (!(cells.length > 30 && low < high)) [low, high] = trimmed(stops, 0);
  const margin = high / 20 - low / 20;
  return {
    low: Math.max(low - margin, least ?? -Infinity),
    high: high + margin,
    title: name,
    spell: number,
  };
}

function plane(width, dials, row) {
  const height = Math.round(clamp(0.55 * width, 320, 500));
  const { x, y, marks } = frame(width, height, ...dials.map(extent));
  const [across, up] = [x.to - x.from, y.from - y.to];
  const canvas = h("canvas", {
    width: Math.ceil(across / CELL),
    height: Math.ceil(up / CELL),
    style: `left:${x.from}px;top:${y.to}px;width:${across}px;height:${up}px`,
  });
  const scores = varying(row, dials);
  const at = (i, j) =>
    scores(
      allowed(DIALS[dials[0]], x.back(x.from + ((i + 0.5) * across) / canvas.width)),
      allowed(DIALS[dials[1]], y.back(y.to + ((j + 0.5) * up) / canvas.height)),
    );
  // Painting waits until the plane is in sight, so the page opens at once.
  const sight = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    sight.disconnect();
    paint(canvas, at);
  });
  sight.observe(canvas);
  const description = `The predicted class by ${DIALS[dials[0]].name} and ${DIALS[dials[1]].name}`;
  return [canvas, picture(width, height, description, marks, scatter(dials, x, y))];
}

// Coarse cells first, then fine ones. The surer the model, the stronger the colour.
async function paint(canvas, scoresAt) {
  const [context, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  const inks = EVERY_CLASS.map((c) =>
    parseInt(style.getPropertyValue(colour(c).slice(4, -1)).slice(1), 16),
  );
  let until = performance.now() + SLICE;
  for (const step of [5, 1]) {
    for (let j = 0; j < canvas.height && canvas.isConnected; j += step) {
      const strip = context.createImageData(canvas.width, 1);
      const pixels = new DataView(strip.data.buffer);
      for (let i = 0; i < canvas.width; i += step) {
        const scores = scoresAt(i, j);
        const best = scores.indexOf(highest(scores));
        const sure = Math.exp(3 * (scores[best] - logSumExp(scores)));
        // Classes without a colour of their own get one of a few greys, so their borders show.
        const grey = !COLOURED && best !== picked.class;
        const strength = grey ? 10 + 9 * (best % 5) : (COLOURED ? 22 : 70) + 52 * sure;
        for (let k = i; k < Math.min(i + step, canvas.width); k++)
          pixels.setUint32(4 * k, (inks[best] << 8) | strength);
      }
      for (let k = j; k < j + step; k++) context.putImageData(strip, 0, k);
      if (performance.now() < until) continue;
      await new Promise(requestAnimationFrame);
      until = performance.now() + SLICE;
    }
  }
  canvas.dataset.painted = "";
}

function scatter(dials, x, y) {
  const { classes = [], cells } = data.nomogram.points ?? {};
  const within = (side, value) => value >= side.low && value <= side.high;
  const rows = range(classes.length).filter(
    (i) => classes[i] >= 0 && within(x, cells[dials[0]][i]) && within(y, cells[dials[1]][i]),
  );
  if (!COLOURED) rows.sort((a, b) => (classes[a] === picked.class) - (classes[b] === picked.class));
  const size = rows.length > 400 ? 0.85 : 1.15;
  // Crowded whole numbers would hide each other, so they are spread within their step.
  const [across, up] = [x, y].map((place, side) => {
    const values = cells?.[dials[side]];
    const reach = rows.length > 200 && rows.every((i) => Number.isInteger(values[i])) ? 0.7 : 0;
    return (i) => place(values[i] + reach * (((i * [0.7548776662, 0.569840291][side]) % 1) - 0.5));
  });
  return rows.map((i) => {
    const transform = `translate(${across(i)},${up(i)})scale(${size})`;
    return svg("path", {
      d: shape(classes[i]),
      fill: colour(classes[i]),
      transform,
      class: "point",
    });
  });
}
