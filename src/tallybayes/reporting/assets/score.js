// The library's scores, from the parts that terms.py wrote. kernels/parts.py has the formulas.
// A row holds a number for each dial, or NaN where it is blank.

// 0 for a blank, and otherwise 1 plus the number of edges below x.
function stretch(edges, x) {
  if (Number.isNaN(x)) return 0;
  let low = 0;
  for (let high = edges.length; low < high;) {
    const middle = (low + high) >> 1;
    if (edges[middle] < x) low = middle + 1;
    else high = middle;
  }
  return 1 + low;
}

function highest(scores) {
  let top = -Infinity;
  for (let c = 0; c < scores.length; c++) top = Math.max(top, scores[c]);
  return top;
}

function logSumExp(scores) {
  const top = highest(scores);
  if (!Number.isFinite(top)) return top;
  let total = 0;
  for (let c = 0; c < scores.length; c++) total += Math.exp(scores[c] - top);
  return top + Math.log(total);
}

function addLine(out, values, place, times = 1) {
  for (let c = 0; c < CLASSES; c++) out[c] += times * values[place * CLASSES + c];
}

const ADD = {
  table({ dials, edges, places, scores }, row, out) {
    let place = 0;
    for (let k = 0; k < dials.length; k++) {
      place = place * (edges[k].length + 2) + stretch(edges[k], row[dials[k]]);
    }
    addLine(out, scores, places[place]);
  },

  bell({ dials, mean, scale, peak, missing }, row, out) {
    const x = row[dials[0]];
    if (Number.isNaN(x)) addLine(out, missing, 0);
    else for (let c = 0; c < CLASSES; c++) out[c] += peak[c] - ((x - mean[c]) * scale[c]) ** 2;
  },

  slopes({ dials, bias, slopes, missing, damped }, row, out) {
    const cells = dials.map((d) => row[d] || 0);
    const total = sum(cells) || 1;
    addLine(out, bias, 0);
    cells.forEach((x, k) => {
      if (missing && Number.isNaN(row[dials[k]])) addLine(out, missing, k);
      addLine(out, slopes, k, damped ? Math.sqrt(x / total) : x);
    });
  },

  // It takes the part as `narrowed` leaves it.
  mixture(part, row, out) {
    const { coordinates, point, products, q, owners, freedom, peaks, tails, power } = part;
    coordinates.forEach((each, k) => (point[1 + k] = coordinate(each, row[each.dial])));
    for (let cloud = 0, at = 0; cloud < q.length; cloud++) {
      let distance = 0;
      for (let i = 0; i < point.length; i++) {
        for (let k = 0; k <= i; k++) distance += products[at++] * point[i] * point[k];
      }
      distance *= freedom[cloud];
      q[cloud] = tails ? peaks[cloud] - power * Math.log1p(distance / tails) : -distance / 2;
    }
    const whole = logSumExp(q);
    const shares = new Float64Array(CLASSES);
    for (let cloud = 0; cloud < q.length; cloud++)
      shares[owners[cloud]] += Math.exp(q[cloud] - whole);
    const weight = part.weight * ((part.known + known(coordinates, row)) / part.size) ** 2;
    for (let c = 0; c < CLASSES; c++) out[c] += weight * Math.max(Math.log(shares[c]), part.floor);
  },

  veto({ finite, zeros }, row, out) {
    addLine(out, scoresOf(finite, row), 0);
    scoresOf(zeros, row).forEach((vetoes, c) => vetoes > 0 && (out[c] = -Infinity));
  },

  average({ members, fallback }, row, out) {
    const fit = members.filter((each) => each.fit[stretch(each.edges, row[each.dial] ?? NaN)]);
    const scores = (fit.length ? fit : [fallback]).map((each) => scoresOf(each, row));
    for (let c = 0; c < CLASSES; c++) {
      out[c] += logSumExp(scores.map((each) => each[c])) - Math.log(scores.length);
    }
  },
};

function coordinate({ z, edges, centre, scale, low, high }, x) {
  if (z) return z[stretch(edges, x)];
  return Number.isNaN(x) ? 0 : (clamp(x, low, high) - centre) * scale;
}

// How many of these coordinates the row gives a value.
function known(coordinates, row) {
  return coordinates.filter((each) =>
    each.z ? each.known[stretch(each.edges, row[each.dial])] : !Number.isNaN(row[each.dial]),
  ).length;
}

// A mixture in which only some dials move. Each cloud's distance is then a small quadratic form
// in (1, their coordinates), which makes a sweep over them cheap.
function narrowed(part, row, dials) {
  const { maps, lines, owners } = part;
  const coordinates = part.coordinates.filter((each) => dials.includes(each.dial));
  const slots = [0, ...part.coordinates.map((each) => 1 + coordinates.indexOf(each))];
  const held = [
    1,
    ...part.coordinates.map((each, k) => (slots[1 + k] ? 1 : coordinate(each, row[each.dial]))),
  ];
  const along = new Float64Array(1 + coordinates.length);
  const size = (along.length * (along.length + 1)) / 2;
  const products = new Float64Array(owners.length * size);
  for (let cloud = 0, at = 0; cloud < owners.length; cloud++) {
    for (let line = 0; line < lines; line++) {
      along.fill(0);
      for (let k = line; k < slots.length; k++) along[slots[k]] += maps[at++] * held[k];
      for (let i = 0, place = cloud * size; i < along.length; i++) {
        for (let k = 0; k <= i; k++) products[place++] += (k < i ? 2 : 1) * along[i] * along[k];
      }
    }
  }
  return {
    ...part,
    coordinates,
    known: part.known + known(part.coordinates, row) - known(coordinates, row),
    products,
    point: along.fill(1),
    q: new Float64Array(owners.length),
  };
}

function scoresOf({ constant, parts }, row) {
  const out = constant.slice();
  for (const part of parts) ADD[part.kind](part, row, out);
  return out;
}

// A function from values for some dials to the scores, with the rest of the row held.
function varying(row, dials) {
  const { constant, start } = data.nomogram;
  const parts = data.nomogram.parts.map((part) =>
    part.kind === "mixture" ? narrowed(part, row, dials) : part,
  );
  const moves = (part) => part.dials.some((d) => dials.includes(d));
  const held = scoresOf({ constant, parts: parts.filter((part) => !moves(part)) }, row);
  const [rest, trial] = [{ constant: held, parts: parts.filter(moves) }, row.slice()];
  return (...values) => {
    dials.forEach((d, k) => (trial[d] = values[k]));
    const scores = scoresOf(rest, trial);
    return Number.isFinite(highest(scores)) ? scores : start;
  };
}

function probabilities(scores) {
  const top = highest(scores);
  const weights = scores.map((score) => Math.exp(score - top));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

const logOdds = (scores, c) => scores[c] - logSumExp(scores.with(c, -Infinity));
