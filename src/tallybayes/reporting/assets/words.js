// Each class's most telling words, on one scale.

function tellingWords({ name, text, words }) {
  const top = words.flat().reduce((most, [, lift]) => Math.max(most, lift), 2);
  const entry = (c, word, lift) => {
    const style = `--reach:${(100 * Math.log(lift)) / Math.log(top)}%;--tint:${COLOURED ? colour(c) : "var(--accent)"}`;
    return h("li", { style }, own(word), h("small", {}, `×${lift.toFixed(lift < 9.95 ? 1 : 0)}`));
  };
  const list = (c, most) => {
    const strongest = words[c].slice(0, most).sort((a, b) => b[1] - a[1]);
    return strongest.length
      ? h(
          "ol",
          { class: "words" },
          strongest.map((each) => entry(c, ...each)),
        )
      : muted("Nothing stands out.");
  };
  const tile = (c) =>
    h("figure", {}, h("figcaption", {}, tagged(c)), list(c, CLASSES > 4 ? 10 : 15));
  const things = text ? "words" : "columns";
  const about = [
    `The ${things} that are both common in a class and particular to it. `,
    "The figure is how many times likelier one makes the class, and all bars share a log scale.",
  ];
  const holder = h("div", { class: "tiles narrow" });
  const tiles = h("div", {}, gradually(holder, EVERY_CLASS, 8, tile));
  let finder = null;
  if (CLASSES > 10) {
    const oninput = () => {
      const holds = (word) => word.toLowerCase().includes(box.value.trim().toLowerCase());
      const found = EVERY_CLASS.filter(
        (c) => holds(className(c)) || words[c].some(([word]) => holds(word)),
      );
      fill(
        tiles,
        found.length ? gradually(fill(holder), found, 8, tile) : muted("No class has that."),
      );
    };
    const box = h("input", { type: "search", oninput });
    finder = h("div", { class: "controls" }, field("Find a class or word", box));
  }
  return card(
    [`Telling ${things}`, data.columns.length > 1 && [text ? " in " : " among ", own(name)]],
    about,
    finder,
    tiles,
  );
}
