// Latency by run, its distribution, and memory over time.
'use strict';

/** @typedef {{low: number, high: number, units?: Units}} Axis */

const PLOT = {left: 58, right: 24, top: 12, bottom: 128, height: 148};

/**
 * @param {Element} parent @param {string} tag
 * @param {Record<string, string|number>} attributes @param {string} [text]
 */
function addShape(parent, tag, attributes, text = '') {
  const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) {
    shape.setAttribute(name, String(value));
  }
  shape.textContent = text;
  return parent.appendChild(shape);
}

/** Axes and a caption in a figure, to draw on in the units of the data. */
class Chart {
  /**
   * @param {HTMLElement} figure @param {string} title @param {string} summary
   * @param {Axis} across @param {Axis} up
   */
  constructor(figure, title, summary, across, up) {
    const caption = element('figcaption', '', element('b', '', title),
        element('span', 'hint', summary));
    figure.replaceChildren(caption);
    const width = caption.clientWidth;
    /** @param {Axis} axis @param {number} from @param {number} to */
    const scale = ({low, high}, from, to) => (/** @type {number} */ value) =>
      from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
    this.right = width - PLOT.right;
    this.x = scale(across, PLOT.left, this.right);
    this.y = scale(up, PLOT.bottom, PLOT.top);
    this.svg = addShape(figure, 'svg',
        {height: PLOT.height, role: 'img', 'aria-label': `${title}: ${summary}`});
    for (const {value, label} of ticks(up.low, up.high, 5, up.units)) {
      const y = this.y(value);
      this.add('line', {class: 'grid', x1: PLOT.left, x2: this.right, y1: y, y2: y});
      this.add('text', {x: PLOT.left - 8, y: y + 4, 'text-anchor': 'end'}, label);
    }
    for (const tick of ticks(across.low, across.high, width / 80, across.units)) {
      this.add('text',
          {x: this.x(tick.value), y: PLOT.height - 3, 'text-anchor': 'middle'},
          tick.label);
    }
  }

  /**
   * @param {string} tag @param {Record<string, string|number>} attributes
   * @param {string} [text]
   */
  add(tag, attributes, text) {
    return addShape(this.svg, tag, attributes, text);
  }

  /** @param {'polyline'|'polygon'} tag @param {number[][]} points */
  trace(tag, points) {
    this.add(tag, {
      class: tag === 'polygon' ? 'area' : 'line',
      points: points.map(([x, y]) => `${this.x(x)},${this.y(y)}`).join(' '),
    });
  }

  /** @param {number} x @param {number} y */
  peak(x, y) {
    this.add('circle', {class: 'peak', cx: this.x(x), cy: this.y(y), r: 3.5});
  }

  /** A tooltip. @param {number} from @param {number} to @param {string} text */
  explain(from, to, text) {
    const x = Math.max(this.x(from), PLOT.left);
    const width = Math.max(Math.min(this.x(to), this.right) - x, 2);
    const height = PLOT.bottom - PLOT.top;
    addShape(this.add('rect', {class: 'target', x, y: PLOT.top, width, height}),
        'title', {}, text);
  }
}

/** @param {Bin[]} bins */
const highestBin = bins => bins.reduce((a, b) => (b[4] > a[4] ? b : a));

/** @param {HTMLElement} figure @param {RunHistory} history */
function drawLatency(figure, {latency, count, p50, deadline, isScope}) {
  const [, , slowest, , most] = highestBin(latency);
  const grouped = latency.length < count ? '; line: slowest of each group' : '';
  const limit = deadline ? `; solid: deadline of ${time(deadline)}` : '';
  // A deadline far above all runs would flatten them.
  const high = Math.max(most, deadline <= 4 * most ? deadline : 0) * 1.05;
  const chart = new Chart(figure, isScope ? 'Time by frame' : 'Latency by run',
      `slowest ${time(most)} in ${isScope ? 'frame' : 'run'} ${whole(slowest)}; ` +
          `dashes: median${limit}${grouped}`,
      {low: latency[0][0], high: latency[latency.length - 1][1]}, {low: 0, high, units: TIME});
  const highs = latency.map(([, , x, , max]) => [x, max]);
  const lows = latency.map(([, , x, min]) => [x, min]);
  chart.trace('polygon', [...highs, ...lows.reverse()]);
  const y = chart.y(p50);
  chart.add('line', {class: 'mark', x1: PLOT.left, x2: chart.right, y1: y, y2: y});
  chart.trace('polyline', highs);
  if (deadline && deadline < high) {
    const at = chart.y(deadline);
    chart.add('line', {class: 'limit', x1: PLOT.left, x2: chart.right, y1: at, y2: at});
    for (const [x, max] of highs) if (max > deadline) chart.peak(x, max);
  }
  chart.peak(slowest, most);
  for (const [first, last, , min, max] of latency) {
    chart.explain(first - 0.5, last + 0.5, first === last
      ? `Run ${whole(first)}: ${time(max)}`
      : `Runs ${whole(first)} to ${whole(last)}: ${time(min)} to ${time(max)}`);
  }
}

/** @param {HTMLElement} figure @param {RunHistory} history */
function drawDistribution(figure, {buckets, count, p50}) {
  const low = buckets[0][0];
  const [lastLow, lastHigh] = buckets[buckets.length - 1];
  // A whole number of the widest buckets, lest columns alternate in height.
  const widest = lastHigh + 1 - lastLow;
  const width = widest * Math.ceil((lastHigh + 1 - low) / 48 / widest);
  const start = Math.floor(low / widest) * widest;
  /** @type {Map<number, number>} */
  const columns = new Map();
  for (const [from, , count] of buckets) {
    const edge = start + Math.floor((from - start) / width) * width;
    columns.set(edge, (columns.get(edge) ?? 0) + count);
  }
  const chart = new Chart(figure, 'Distribution',
      `${counted(count, 'run')}; dashes: median`,
      {low: start, high: Math.max(...columns.keys()) + width, units: TIME},
      {low: 0, high: Math.max(...columns.values()) * 1.05});
  for (const [edge, count] of columns) {
    // One run among a million must still show.
    const height = Math.max(PLOT.bottom - chart.y(count), 2);
    const x = chart.x(edge);
    chart.add('rect', {class: 'column', x, y: PLOT.bottom - height, height,
      width: Math.max(chart.x(edge + width) - x - 1, 1), rx: 1});
    chart.explain(edge, edge + width,
        `${time(edge)} to ${time(edge + width)}: ${counted(count, 'run')}`);
  }
  const x = chart.x(p50);
  chart.add('line', {class: 'mark', x1: x, x2: x, y1: PLOT.top, y2: PLOT.bottom});
}

/**
 * @param {HTMLElement} figure @param {string} title @param {Bin[]} bins
 * @param {number} begin @param {number} end
 */
function drawMemory(figure, title, bins, begin, end) {
  const [, , when, , most] = highestBin(bins);
  const chart = new Chart(figure, title,
      `peak ${amount(BYTES, most)}; last ${amount(BYTES, bins[bins.length - 1][5])}`,
      {low: 0, high: end - begin, units: TIME},
      {low: 0, high: most * 1.05, units: BYTES});
  // A value holds until the next.
  const points = bins.flatMap(([first, last, at, min, max, value], i) => [
    [first, min], [at, max], [last, value], [bins[i + 1]?.[0] ?? end, value],
  ]).map(([x, y]) => [x - begin, y]);
  chart.trace('polygon', [[points[0][0], 0], ...points, [end - begin, 0]]);
  chart.trace('polyline', points);
  chart.peak(when - begin, most);
  bins.forEach(([first, , , , max], i) =>
    chart.explain(first - begin, (bins[i + 1]?.[0] ?? end) - begin,
        `From ${time(first - begin)}: up to ${amount(BYTES, max)}`));
}
