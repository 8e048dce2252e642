// The library's scores, from the parts that terms.py wrote. kernels/parts.py has the formulas.
// A row holds a number for each dial, or NaN where it is blank.

// 0 for a blank, and otherwise 1 plus the number of edges below x.
function stretch(edges, x) {
  if (Number.isNaN(x)) return 0;
  let low = 0;
  for (let high = edges.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (edges[middle] < x) low = middle + 1;
    else high = middle;
  }
  return 1 + low;
}

function logSumExp(scores) {
  let top = -Infinity;
  for (const score of scores) top = Math.max(top, score);
  if (!Number.isFinite(top)) return top;
  let total = 0;
  for (const score of scores) total += Math.exp(score - top);
  return top + Math.log(total);
}

function addLine(out, values, place, times = 1) {
  for (let c = 0; c < CLASSES; c++) out[c] += times * values[place * CLASSES + c];
}

const ADD = {
  table({ dials, edges, scores }, row, out) {
    let place = 0;
    for (let k = 0; k < dials.length; k++) {
      place = place * (edges[k].length + 2) + stretch(edges[k], row[dials[k]]);
    }
    addLine(out, scores, place);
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

  mixture(part, row, out) {
    const { maps, lines, owners, freedom, peaks, tails, power } = part;
    const point = Float64Array.of(1, ...part.coordinates.map((each) => coordinate(each, row[each.dial])));
    const q = new Float64Array(owners.length);
    for (let cloud = 0, at = 0; cloud < q.length; cloud++) {
      let distance = 0;
      for (let i = 0; i < lines; i++) {
        let along = 0;
        for (let k = i; k < point.length; k++) along += maps[at++] * point[k];
        distance += along * along;
      }
      distance *= freedom[cloud];
      q[cloud] = tails ? peaks[cloud] - power * Math.log1p(distance / tails) : -distance / 2;
    }
    const whole = logSumExp(q);
    const shares = new Float64Array(CLASSES);
    for (let cloud = 0; cloud < q.length; cloud++) shares[owners[cloud]] += Math.exp(q[cloud] - whole);
    for (let c = 0; c < CLASSES; c++) out[c] += part.weight * Math.max(Math.log(shares[c]), part.floor);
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

function scoresOf({ constant, parts }, row) {
  const out = constant.slice();
  for (const part of parts) ADD[part.kind](part, row, out);
  return out;
}

// A function from values for some dials to the scores, with the rest of the row held.
function varying(row, dials) {
  const { constant, parts, start } = data.nomogram;
  const moves = (part) => part.dials.some((d) => dials.includes(d));
  const held = scoresOf({ constant, parts: parts.filter((part) => !moves(part)) }, row);
  const [rest, trial] = [{ constant: held, parts: parts.filter(moves) }, row.slice()];
  return (...values) => {
    dials.forEach((d, k) => (trial[d] = values[k]));
    const scores = scoresOf(rest, trial);
    return Number.isFinite(Math.max(...scores)) ? scores : start;
  };
}

function probabilities(scores) {
  const top = Math.max(...scores);
  const weights = scores.map((score) => Math.exp(score - top));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

const logOdds = (scores, c) => scores[c] - logSumExp(scores.with(c, -Infinity));
