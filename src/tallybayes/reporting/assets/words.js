// Each class's most telling words, on one scale.

function tellingWords({ name, text, size, words }) {
  const top = words.flat().reduce((most, [, lift]) => Math.max(most, lift), 2);
  const lines = (c, most) =>
    words[c].slice(0, most).map(([word, lift]) => [
      h("span", { class: "word" }, own(word)),
      bar(Math.log(lift) / Math.log(top), COLOURED ? colour(c) : undefined),
      h("span", { class: "muted" }, `×${lift.toFixed(lift < 10 ? 1 : 0)}`),
    ]);
  const list = (c, most) =>
    words[c].length ? h("div", { class: "words" }, lines(c, most)) : muted("Nothing stands out.");
  const tile = (c) => h("figure", {}, h("figcaption", {}, tagged(c)), list(c, CLASSES > 4 ? 10 : 20));
  const things = text ? "words" : "columns";
  const about = [
    `Of ${count(size)} ${things}, those that are both common in a class and particular to it. `,
    "The figure is how many times likelier one makes the class, and all bars share a log scale.",
  ];
  const holder = h("div", { class: "tiles narrow" });
  const tiles = h("div", {}, gradually(holder, EVERY_CLASS, 8, tile));
  let finder = null;
  if (CLASSES > 10) {
    const oninput = () => {
      const holds = (word) => word.toLowerCase().includes(box.value.trim().toLowerCase());
      const found = EVERY_CLASS.filter((c) => holds(className(c)) || words[c].some(([word]) => holds(word)));
      fill(tiles, found.length ? gradually(fill(holder), found, 8, tile) : muted("No class has that."));
    };
    const box = h("input", { type: "search", oninput });
    finder = h("div", { class: "controls" }, field("Find a class or word", box));
  }
  return card([`Telling ${things} ${text ? "in" : "among"} `, own(name)], about, finder, tiles);
}
