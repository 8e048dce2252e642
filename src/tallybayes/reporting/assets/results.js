// How the model did on the labelled rows.

const share = (title, low = 0) => ({ low, high: 1, title, spell: (p) => `${number(100 * p)}%` });

function statistics(figures) {
  const tile = ([name, value, about]) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h("dd", {}, h("strong", {}, value), about && h("small", {}, about)),
    );
  return h("dl", { class: "statistics" }, figures.filter(Boolean).map(tile));
}

function metrics(results) {
  return statistics([
    [
      "Accuracy",
      percent(results.accuracy),
      `always the commonest class: ${percent(results.commonest)}`,
    ],
    ["Balanced accuracy", percent(results.balanced_accuracy), "each class counts the same"],
    ["Macro F1", fixed(results.macro_f1), "precision and recall; 1 is best"],
    ["ROC AUC", fixed(results.roc_auc), "0.5 is chance; 1 is best"],
    ["Log loss", fixed(results.log_loss), "in nats; 0 is best"],
    ["Calibration error", percent(results.ece), "between confidence and accuracy"],
  ]);
}

function perClass({ classes }) {
  const order = range(classes.length).filter((c) => classes[c].support || classes[c].f1 != null);
  const many = order.length > 12;
  if (many) order.sort((a, b) => classes[a].f1 - classes[b].f1);
  const cells = (c) => {
    const { name, precision, recall, f1, support } = classes[c];
    return [
      c < CLASSES ? tagged(c) : own(name),
      percent(precision),
      percent(recall),
      fixed(f1, 2),
      count(support),
    ];
  };
  const text = `Precision is the share of a class's answers that were right, and recall the share of its rows that were found.${many ? " The weakest come first." : ""}`;
  return card(
    "Each class",
    text,
    table(["Class", "#Precision", "#Recall", "#F1", "#Rows"], order, cells, 15),
  );
}

// A card around a plot. `draw` takes the two scales.
function plotCard(title, text, across, up, draw) {
  const plot = sized((width) => {
    const height = Math.round(clamp(0.68 * width, 250, 330));
    const { x, y, marks } = frame(width, height, across, up);
    return picture(width, height, title, marks, draw(x, y));
  });
  return Object.assign(card(title, text, plot), { redraw: plot.redraw });
}

function reliability({ reliability: bins, rows }) {
  const low = Math.min(
    0.5,
    Math.floor(10 * Math.min(...bins.flatMap(([sure, right]) => [sure, right]))) / 10,
  );
  const text =
    "Can its probabilities be believed? On the dashed line, answers given at 80% are right 80% of the time. Larger dots hold more rows.";
  return plotCard(
    "Reliability",
    text,
    share("confidence", low),
    share("right answers", low),
    (x, y) => [
      line(x(low), y(low), x(1), y(1), "guide"),
      bins.map(([sure, right, n]) =>
        svg(
          "circle",
          {
            cx: x(sure),
            cy: y(right),
            r: 2.5 + 10 * Math.sqrt(n / rows),
            fill: "var(--accent)",
            class: "point",
          },
          svg("title", {}, `${plural(n, "row")}: ${percent(sure)} sure, ${percent(right)} right`),
        ),
      ),
    ],
  );
}

function coverage({ coverage: points }) {
  const least = Math.min(...points.map(([, accuracy]) => accuracy));
  const low = clamp(Math.floor((least - (1 - least) / 10) * 50) / 50, 0, 0.98);
  const [answered, accuracy, bound] = points.findLast(([some]) => some <= 0.8) ?? points[0];
  const text = [
    "Let it pass on the rows that it is least sure of.",
    answered < 1 &&
      ` Answering the surest ${Math.round(100 * answered)}%, at a confidence of about ${percent(bound)} or more, it is right ${percent(accuracy)} of the time.`,
  ];
  return plotCard(
    "Accuracy against share answered",
    text,
    share("rows answered"),
    share("accuracy", low),
    (x, y) => [
      curve(
        [[0, points[0][1]], ...points].map(([a, b]) => [x(a), y(b)]),
        "var(--accent)",
      ),
      svg("circle", {
        cx: x(answered),
        cy: y(accuracy),
        r: 5,
        fill: "var(--accent)",
        class: "knob",
      }),
    ],
  );
}

// The ROC and the precision-recall curves, with the picked class in front.
function rankings({ curves }) {
  const drawn = EVERY_CLASS.filter((c) => curves[c]);
  if (!drawn.length) return null;
  const traces = (spot) => {
    const trace = (c) => {
      const { points } = curves[c];
      const spots = range(points.length / 3).map((i) => points.subarray(3 * i, 3 * i + 3));
      return curve(
        [[0, 0, spots[0][2]], ...spots].map(spot),
        colour(c),
        c === picked.class ? "curve front" : "curve behind",
      );
    };
    return [
      drawn
        .filter((c) => c !== picked.class)
        .slice(0, 150)
        .map(trace),
      curves[picked.class] && trace(picked.class),
    ];
  };
  const [auc, ap] = [h("b"), h("b")];
  const cards = [
    plotCard(
      "ROC curve",
      ["The class against all others, at every threshold. The area under it is ", auc, "."],
      share("other rows flagged by mistake"),
      share("recall"),
      (x, y) => [
        line(x(0), y(0), x(1), y(1), "guide"),
        traces(([alarms, recall]) => [x(alarms), y(recall)]),
      ],
    ),
    plotCard(
      "Precision and recall",
      ["What finding more of the class costs. The average precision is ", ap, "."],
      share("recall"),
      share("precision"),
      (x, y) => traces(([, recall, precision]) => [x(recall), y(precision)]),
    ),
  ];
  const follow = () => {
    auc.textContent = fixed(curves[picked.class]?.auc);
    ap.textContent = fixed(curves[picked.class]?.ap);
    for (const each of cards) each.redraw();
  };
  onPick(follow);
  follow();
  const key = COLOURED ? h("div", { class: "controls" }, classPicker(), legend()) : legend();
  return [key, h("div", { class: "pairs" }, cards)];
}
