// Scales, axes and labels. Charts are drawn at their real width, so text stays readable on a phone.

function scale(low, high, from, to) {
  const place = (x) => from + ((x - low) / (high - low || 1)) * (to - from);
  const back = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return Object.assign(place, { low, high, from, to, back });
}

// Round numbers, at least `room` pixels apart.
function ticks({ low, high, from, to }, room) {
  const least = ((high - low) * room) / Math.abs(to - from);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((m) => m * power >= least);
  const first = Math.ceil(low / step - 1e-9);
  const steps = Math.floor(high / step + 1e-9) - first + 1;
  return range(clamp(steps || 0, 0, 50)).map((k) => +((first + k) * step).toPrecision(14));
}

const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const label = (x, y, text, anchor = "middle", kind = null) =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const through = (points) =>
  `M${points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;
const curve = (points, stroke, kind = "curve") =>
  svg("path", { d: through(points), stroke, class: kind });

const measure = document.createElement("canvas").getContext("2d");
measure.font = `12px ${getComputedStyle(document.body).fontFamily}`;
const textWidth = (text) => measure.measureText(text).width;

function shortened(text, room) {
  if (textWidth(text) <= room) return text;
  const characters = [...text];
  while (characters.length > 1 && textWidth(`${characters.join("")}…`) > room) characters.pop();
  return `${characters.join("")}…`;
}

// A holder that calls draw(width) whenever its width changes, or `redraw` is called.
function sized(draw, attributes = {}) {
  const holder = h("div", { class: "chart", ...attributes });
  let width = 0;
  holder.redraw = () => width && fill(holder, draw(width));
  new ResizeObserver(() => {
    if (holder.clientWidth === width) return;
    width = holder.clientWidth;
    requestAnimationFrame(holder.redraw);
  }).observe(holder);
  return holder;
}

function picture(width, height, description, ...children) {
  const role = description ? { role: "img", "aria-label": description } : { "aria-hidden": true };
  return svg("svg", { width, height, ...role }, children);
}

// Scales, grid lines and titles for a plot. Each side is {low, high, title, spell}.
function frame(width, height, across, up) {
  const y = scale(up.low, up.high, height - 42, 24);
  const levels = ticks(y, 36);
  const left = 10 + Math.max(20, ...levels.map((level) => textWidth(up.spell(level))));
  const x = scale(across.low, across.high, left, width - 16);
  const marks = [
    levels.map((at) => [
      line(x.from, y(at), x.to, y(at), "grid"),
      label(x.from - 7, y(at) + 4, up.spell(at), "end"),
    ]),
    ticks(x, 24 + textWidth(across.spell(+across.high.toPrecision(3)))).map((at) => [
      line(x(at), y.from, x(at), y.to, "grid"),
      label(x(at), y.from + 17, across.spell(at)),
    ]),
    label(x.to, height - 5, `${shortened(across.title, width - 50)} →`, "end", "title"),
    label(0, 12, `↑ ${shortened(up.title, width - 30)}`, "start", "title"),
  ];
  return { x, y, marks };
}
