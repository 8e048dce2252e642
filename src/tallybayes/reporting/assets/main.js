// The order of the page.

const METHODS = {
  tuned: "A tuned naive Bayes",
  naive: "A textbook naive Bayes",
  aode: "An AODE",
  tan: "A tree-augmented naive Bayes",
};
const { results } = data;
const pairs = (...cards) => h("div", { class: "pairs" }, cards);

function section(id, link, title, text, ...children) {
  document.querySelector("nav div").append(h("a", { href: `#${id}` }, link));
  return h(
    "section",
    { id },
    h("h2", {}, title),
    text && h("p", { class: "lead" }, text),
    children,
  );
}

function opening() {
  const title = data.target
    ? ["Predicting ", h("em", {}, own(data.target))]
    : ["What the model has learnt"];
  const header = h(
    "header",
    {},
    h("h1", {}, title),
    h(
      "p",
      { class: "lead" },
      `${METHODS[data.method]} model. This file holds values, words and rows from the data, so share it with care.`,
    ),
    statistics([
      ["Rows learnt", count(data.rows)],
      ["Classes", count(CLASSES)],
      data.columnCount === 1 && data.bags[0]?.text
        ? ["Different words", count(data.bags[0].size)]
        : ["Columns", count(data.columnCount)],
      results && [`Accuracy on ${plural(results.rows, "row")}`, percent(results.accuracy)],
    ]),
  );
  document.title = `${header.firstChild.textContent} · tallybayes`;
  return header;
}

function caution({ title, text, items, count: all }) {
  const more =
    all > items.length && h("li", { class: "muted" }, `and ${count(all - items.length)} more`);
  const list =
    items.length > 0 &&
    h(
      "ul",
      {},
      items.map((item) => h("li", {}, own(item))),
      more,
    );
  return h("div", { class: "caution" }, h("div", {}, h("h3", {}, title), h("p", {}, text)), list);
}

const explained = document.getElementById("explained").content;
const movable = DIALS.length > 0 && CLASSES > 1;

fill(
  document.querySelector("main"),
  opening(),
  data.cautions.length > 0 &&
    section("warnings", "Warnings", "Worth a look", null, data.cautions.map(caution)),
  movable &&
    section(
      "nomogram",
      "Nomogram",
      "Try a row",
      `Set a value or drag its dot, and the probability follows. Each axis shows how far a column's values move the odds of the class, against ${CENTRED ? "the column's average" : "leaving it blank"}. Numbers run from the bottom of their axis to the top.`,
      nomogram(),
    ),
  section(
    "learnt",
    "Learnt",
    "What it learnt",
    null,
    data.bags.map(tellingWords),
    distributions(),
    data.columns.length > 1
      ? pairs(columnTable(), h("div", {}, classTable(), togetherTable()))
      : classTable(),
  ),
  movable &&
    PLANE.length > 1 &&
    section(
      "regions",
      "Regions",
      "Where it draws the line",
      `The colour is the model's answer for each pair of values, stronger where it is surer.${data.nomogram.points ? " Marks are labelled rows by their true class, nudged apart where whole numbers crowd. A mark outside its region may still be answered rightly, from its other columns." : ""}`,
      regions(),
    ),
  results &&
    section(
      "results",
      "Results",
      "How well it does",
      `On the ${plural(results.rows, "labelled row")} given to this report.`,
      metrics(results),
      pairs(confusion(results), perClass(results)),
      pairs(reliability(results), coverage(results)),
      rankings(results),
    ),
  explained.childElementCount > 0 &&
    section(
      "mistakes",
      "Mistakes",
      "Its most confident mistakes",
      "Where a model is sure and wrong, check the label too. Each is explained by the evidence for the answer against the true class.",
      h("div", { class: "pairs mistakes" }, explained),
    ),
  h(
    "footer",
    {},
    `Written by tallybayes ${data.version}. It works offline, and makes no request.`,
    !results && " Give it labelled rows to add the metrics, the mistakes and more warnings.",
  ),
);
