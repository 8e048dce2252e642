// One axis for each column on a common scale of log odds (Možina and others, 2004).

// The scale ends here: beyond it, an answer is certain either way.
const FURTHEST = 12;
const RULER = [0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999];

// To the tuned method a blank is a value like any other, so there the zero of an axis is its average.
const CENTRED = data.method === "tuned";

// What each stop, and the present value, adds to the log odds of the picked class.
function pointsOf(dial, d) {
  const scores = varying(current.row, [d]);
  const odds = (x) => logOdds(scores(x), picked.class);
  const stops = dial.stops.map(odds);
  const zero = CENTRED ? sum(stops.map((each, place) => each * dial.shares[place])) : odds(NaN);
  return { stops: stops.map((each) => each - zero || 0), now: odds(current.row[d]) - zero || 0 };
}

function nomogram() {
  const view = { points: [], odds: 0, axes: 0, low: -1, high: 1, waiting: false, rescale: true };
  const across = (width) => {
    const place = scale(view.low, view.high, 14, width - 14);
    return Object.assign((x) => place(clamp(x, view.low, view.high)), place);
  };
  const axes = DIALS.map((dial, d) => dialAxis(dial, d, view, across));
  const figures = DIALS.map(() => h("span", { class: "points" }));
  const heading = sized((width) => commonScale(width, across(width)));
  const total = sized((width) => probabilityRuler(width, view));
  const [answer, working, call] = [
    h("div", { class: "answer" }),
    muted(),
    h("pre", { tabindex: 0 }),
  ];

  function redraw() {
    view.points = DIALS.map(pointsOf);
    // The scale holds still under the reader's hand.
    if (view.rescale) {
      const all = view.points.flatMap((each) => [...each.stops, each.now]);
      view.low = clamp(1.05 * Math.min(...all), -FURTHEST, -0.1);
      view.high = clamp(1.05 * Math.max(...all), 0.1, FURTHEST);
    }
    view.waiting = view.rescale = false;
    figures.forEach((figure, d) => (figure.textContent = signed(view.points[d].now)));
    view.axes = sum(view.points.map((each) => each.now));
    working.textContent = workedSum(view);
    for (const chart of [heading, ...axes, total]) chart.redraw();
  }

  function update(settled = true) {
    const scores = varying(current.row, [])();
    view.odds = logOdds(scores, picked.class);
    fill(answer, verdict(probabilities(scores)));
    call.textContent = asPython(current.row);
    view.rescale ||= settled;
    if (!view.waiting) requestAnimationFrame(redraw);
    view.waiting = true;
  }

  const lines = DIALS.map((dial, d) =>
    h("div", { class: "axis-line" }, dialControls(dial, d), axes[d], figures[d]),
  );
  const opening = varying(current.row, [])();
  if (CLASSES > 2) pick(opening.indexOf(highest(opening)));
  onMove(update);
  onPick(update);
  setRow(current.row);
  return h(
    "div",
    { class: "card nomogram" },
    h("div", { class: "readout" }, answer),
    h(
      "div",
      { class: "controls" },
      classPicker(),
      h("button", { onclick: () => setRow(typicalRow(picked.class)) }, "Typical of this class"),
      h("button", { onclick: () => setRow(BLANK_ROW) }, "All blank"),
    ),
    h(
      "div",
      { class: "axis-line head" },
      h("span"),
      heading,
      h("span", { class: "points" }, "log odds"),
    ),
    lines,
    h("div", { class: "axis-line total" }, h("b", {}, "Probability"), total),
    working,
    leftBlank(),
    h("details", {}, h("summary", {}, "The same row in Python"), call),
  );
}

function verdict(chances) {
  const p = chances[picked.class];
  const likeliest = EVERY_CLASS.toSorted((a, b) => chances[b] - chances[a]).slice(0, 3);
  const rivals = likeliest.map((c) => [
    tagged(c),
    bar(chances[c], colour(c)),
    h("span", {}, percent(chances[c])),
  ]);
  return [
    h(
      "output",
      { "data-probability": p },
      h("strong", {}, percent(p)),
      h("span", {}, "probability of ", h("b", {}, own(className(picked.class)))),
    ),
    h("div", { class: "rivals" }, rivals),
  ];
}

function workedSum({ odds, axes }) {
  if (!Number.isFinite(odds - axes)) return "Some values rule a class out altogether.";
  const rest =
    CLASSES === 2 && data.method === "naive"
      ? "the prior"
      : "the prior, and how the columns act together";
  return `The axes add ${signed(axes)} to a start of ${signed(odds - axes)} (${rest}), for log odds of ${signed(odds)}.`;
}

function leftBlank() {
  const rest = data.columnCount - DIALS.length;
  const notes = [
    rest > 0 &&
      `${plural(DIALS.length, "column")} can be set here, with the other ${count(rest)} left blank.`,
    data.nomogram.lean &&
      "To keep this file small, a number moves to the nearest stop of its slider.",
  ].filter(Boolean);
  return notes.length > 0 && muted(notes.join(" "));
}

function commonScale(width, x) {
  const name = shortened(className(picked.class), width / 2 - 40);
  return picture(
    width,
    40,
    null,
    label(x.from, 12, "← against", "start", "title"),
    label(x.to, 12, `for ${name} →`, "end", "title"),
    ticks(x, 44).map((at) => label(x(at), 34, (at > 0 ? "+" : "") + number(at))),
  );
}

function dialAxis(dial, d, view, across) {
  const listed = dial.kind === "choice";
  const height = listed ? 60 : 80;
  // Numbers rise up the axis, so that one which folds back on itself stays readable.
  const up = (place) =>
    listed ? height / 2 : scale(0, dial.stops.length - 1, height - 12, 12)(place);
  let spots = [];

  const holder = sized((width) => {
    if (!view.points.length) return null;
    const [x, { stops, now }, value] = [across(width), view.points[d], current.row[d]];
    spots = stops.map((points, place) => [x(points), up(place)]);
    const blank = Number.isNaN(value);
    const here = [x(now), blank ? height / 2 : up(nearestStop(dial, value))];
    const tint = now >= 0 ? colour(picked.class) : "var(--rest)";
    const [left, right] = [Math.min, Math.max].map((end) => end(...spots.map(([at]) => at)));
    return picture(
      width,
      height,
      null,
      ticks(x, 44).map((at) => line(x(at), 0, x(at), height, at ? "grid" : "zero")),
      curve([[x(0), here[1]], here], tint, "reach"),
      listed
        ? line(left, up(0), right, up(0), "axis")
        : svg("path", { d: through(spots), class: "axis" }),
      stopLabels(dial, spots, width, height, blank ? null : nearestStop(dial, value), here),
      svg("circle", {
        cx: here[0],
        cy: here[1],
        r: 6.5,
        fill: blank ? "var(--card)" : tint,
        class: blank ? "knob blank" : "knob",
      }),
    );
  });

  function drag(event, settled) {
    const box = holder.getBoundingClientRect();
    const gaps = spots.map(([x, y]) =>
      Math.hypot(event.clientX - box.x - x, event.clientY - box.y - y),
    );
    move(d, dial.stops[gaps.indexOf(Math.min(...gaps))], settled);
  }
  holder.style.height = `${height}px`;
  holder.onpointerdown = (event) => holder.setPointerCapture(event.pointerId);
  holder.onpointermove = (event) => holder.hasPointerCapture(event.pointerId) && drag(event, false);
  holder.onpointerup = (event) => holder.hasPointerCapture(event.pointerId) && drag(event, true);
  return holder;
}

// As many values as fit beside their spots, clear of each other and of the curve.
function stopLabels(dial, spots, width, height, chosen, knob) {
  const listed = dial.kind === "choice";
  const places = range(spots.length);
  const byPoints = places.toSorted((a, b) => spots[a][0] - spots[b][0]);
  const ends = [byPoints[0], byPoints.at(-1)];
  const spread = [0, 1, 0.5, 0.25, 0.75, 0.125, 0.875, 0.375, 0.625].map((share) =>
    Math.round(share * (spots.length - 1)),
  );
  const wanted = new Set(
    listed ? [chosen ?? 0, ...ends, ...places] : [...spread.slice(0, 2), ...ends, ...spread],
  );
  const path = spots
    .slice(1)
    .flatMap(([x, y], i) =>
      range(8).map((k) => [x + ((spots[i][0] - x) * k) / 8, y + ((spots[i][1] - y) * k) / 8]),
    );
  const taken = listed ? [] : [[knob[0] - 6, knob[0] + 6, knob[1]]];
  const named = [];
  const marks = listed ? spots.map(([x, y]) => line(x, y - 4, x, y + 4, "axis")) : [];
  for (const place of wanted) {
    const [x, y] = spots[place];
    const text = shortened(spelt(dial, dial.stops[place]), Math.max(110, width / 4));
    const size = textWidth(text) * (place === chosen ? 1.08 : 1);
    const centred = clamp(x - size / 2, 0, width - size);
    const tries = listed
      ? [
          [centred, y - 16],
          [centred, y + 16],
        ]
      : [
          [x + 9, y],
          [x - 9 - size, y],
          [centred, y - 12],
          [centred, y + 12],
        ];
    const free = tries.find(([from, level]) => {
      const meets = (low, high, other, room) =>
        low < from + size + room && from - room < high && Math.abs(other - level) < room + 5;
      const crossed = !listed && path.some(([px, py]) => meets(px, px, py, 0));
      const inside = from >= 0 && from + size <= width && level > 5 && level < height - 5;
      return inside && !crossed && !taken.some((box) => meets(...box, 8));
    });
    if (!free || (!listed && named.some(([px, py]) => Math.hypot(px - x, py - y) < 36))) continue;
    named.push([x, y]);
    taken.push([free[0], free[0] + size, free[1]]);
    marks.push(
      label(
        free[0],
        free[1] + 4,
        text,
        "start",
        listed && place === chosen ? "title halo" : "halo",
      ),
    );
    if (!listed) marks.push(svg("circle", { cx: x, cy: y, r: 2.5, class: "stop" }));
  }
  return marks;
}

function probabilityRuler(width, { odds, axes }) {
  const place = scale(-10, 10, 22, width - 22);
  const [start, now] = [odds - axes || 0, odds].map((each) => place(clamp(each, -10, 10)));
  const tint = now >= start ? colour(picked.class) : "var(--rest)";
  const marks = RULER.filter((_, i) => width > 480 || i % 2 === 0).map((p) => {
    const x = place(Math.log(p / (1 - p)));
    return [line(x, 26, x, 34, "axis"), label(x, 52, `${number(100 * p)}%`)];
  });
  return picture(
    width,
    60,
    null,
    curve(
      [
        [start, 30],
        [now, 30],
      ],
      tint,
      "reach",
    ),
    line(place.from, 30, place.to, 30, "axis"),
    marks,
    label(start, 16, "start"),
    svg("circle", { cx: start, cy: 30, r: 4.5, fill: "var(--card)", class: "knob blank" }),
    svg("circle", { cx: now, cy: 30, r: 8, fill: tint, class: "knob" }),
  );
}
