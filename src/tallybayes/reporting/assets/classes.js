// The classes' colours, and the one class that is picked across the page.

const CLASSES = data.classes.length;
const EVERY_CLASS = range(CLASSES);
// Past six, colours cannot be told apart: the picked class is set against the rest instead.
const COLOURED = CLASSES <= 6;
const LARGEST_FIRST = EVERY_CLASS.toSorted((a, b) => data.classes[b].rows - data.classes[a].rows);

const picked = { class: CLASSES === 2 ? LARGEST_FIRST[1] : LARGEST_FIRST[0], watchers: [] };
const onPick = (watcher) => picked.watchers.push(watcher);

function pick(c) {
  picked.class = c;
  for (const watcher of picked.watchers) watcher();
}

const className = (c) => data.classes[c].name;
const colour = (c) => `var(--${COLOURED ? `c${c}` : c === picked.class ? "c0" : "rest"})`;

// Shapes go with the colours, so that colour is never the only sign. Each fits in a radius of 4.5.
const SHAPES = [
  "M3.6,0A3.6,3.6 0 1 1-3.6,0A3.6,3.6 0 1 1 3.6,0Z",
  "M0,-4.4L4.2,3.2H-4.2Z",
  "M-3.2,-3.2H3.2V3.2H-3.2Z",
  "M0,-4.5L4.5,0L0,4.5L-4.5,0Z",
  "M0,4.4L4.2,-3.2H-4.2Z",
  "M-1.5,-4H1.5V-1.5H4V1.5H1.5V4H-1.5V1.5H-4V-1.5H-1.5Z",
];
const shape = (c) => SHAPES[COLOURED ? c : c === picked.class ? 0 : 2];

const swatch = (c) =>
  svg(
    "svg",
    { class: "swatch", viewBox: "-5 -5 10 10", "aria-hidden": true },
    svg("path", { d: shape(c), fill: colour(c) }),
  );
const tagged = (c) => h("span", { class: "tagged" }, COLOURED && swatch(c), own(className(c)));

function classPicker() {
  const names = data.classes.map((each) => each.name);
  const select = h(
    "select",
    { class: "picker", onchange: () => pick(+select.value) },
    options(names),
  );
  const follow = () => (select.value = picked.class);
  onPick(follow);
  follow();
  return field("Class", select);
}

// The key to the colours; with many classes, the picker and what it is set against.
function legend() {
  if (COLOURED) return h("div", { class: "legend" }, EVERY_CLASS.map(tagged));
  const key = h("div", { class: "legend" });
  const entry = (c, name) => h("span", { class: "tagged" }, swatch(c), own(name));
  const draw = () =>
    fill(key, entry(picked.class, className(picked.class)), entry(-1, "all others"));
  onPick(draw);
  draw();
  return h("div", { class: "controls" }, classPicker(), key);
}
