// The runs of every session, and the cores' clocks, in lanes on one time axis.
'use strict';

const LANE = {height: 54, label: 16, most: 12};

/** One lane for cores whose clocks read alike, as those of a cluster do. */
function clockLanes() {
  /** @type {Map<string, {cores: number[], bins: Bin[]}>} */
  const lanes = new Map();
  for (const [core, bins] of data.processes[0]?.mhz ?? []) {
    const readings = bins.map(bin => `${bin[3]} ${bin[4]}`).join();
    if (!lanes.get(readings)?.cores.push(core)) lanes.set(readings, {cores: [core], bins});
  }
  return [...lanes.values()].slice(0, 4);
}

/** @param {HTMLElement} figure */
function drawLanes(figure) {
  const histories = data.histories.slice(0, LANE.most);
  const clocks = clockLanes();
  const cut = data.histories.length > LANE.most ? `; the first ${LANE.most} lanes` : '';
  const caption = element('figcaption', '', element('b', '', 'Runs over time'),
      element('span', 'hint', `a bar is as long as its run, and as high; close ones merge${cut}`));
  figure.replaceChildren(caption);
  const width = caption.clientWidth;
  const height = (histories.length + clocks.length) * LANE.height + 18;
  const svg = addShape(figure, 'svg', {height, role: 'img', 'aria-label': 'Runs over time'});
  const bins = histories.flatMap(history => history.byBegin);
  const begin = bins.reduce((least, bin) => Math.min(least, bin[0]), Infinity);
  const length = bins.reduce((most, bin) => Math.max(most, bin[1] + bin[5] - begin), 1);
  /** @param {number} ns */
  const xOf = ns => Math.min(Math.max(((ns - begin) / length) * width, 0), width);
  for (const {value, label} of ticks(0, length, width / 90, TIME)) {
    const x = xOf(begin + value);
    addShape(svg, 'line', {class: 'grid', x1: x, x2: x, y1: 0, y2: height});
    if (x < width - 50) addShape(svg, 'text', {x: x + 4, y: height - 3}, label);
  }

  let top = 0;
  /** Labels the next lane, and returns where a value lies in it. @param {string} text @param {number} high */
  function lane(text, high) {
    addShape(svg, 'text', {class: 'lane', x: 4, y: top + LANE.label - 3}, text);
    const bottom = top += LANE.height;
    addShape(svg, 'line', {class: 'grid', x1: 0, x2: width, y1: bottom, y2: bottom});
    return (/** @type {number} */ value) => bottom - (value / high) * (LANE.height - LANE.label - 2);
  }

  for (const {place, byBegin, overlapped, deadline} of histories) {
    const most = Math.max(highestBin(byBegin)[4], 1);
    const limit = deadline <= 4 * most ? deadline : 0;
    const yOf = lane(`${place}, up to ${time(most)}`, Math.max(most, limit));
    for (const [kind, series] of Object.entries({column: byBegin, peak: overlapped})) {
      for (const [first, last, , min, max, final] of series) {
        const [x, y] = [xOf(first), Math.min(yOf(max), top - 1)];
        const bar = addShape(svg, 'rect', {class: kind, x, y, height: top - y,
          width: Math.max(xOf(last + final) - x - 1, 1)});
        const took = first === last ? time(max) : `${time(min)} to ${time(max)}`;
        addShape(bar, 'title', {}, `At ${time(first - begin)}: ${took}${kind === 'peak' ? ', overlapped' : ''}`);
      }
    }
    if (limit) addShape(svg, 'line', {class: 'limit', x1: 0, x2: width, y1: yOf(limit), y2: yOf(limit)});
  }
  for (const {cores, bins} of clocks) {
    const [low, high] = [Math.min(...bins.map(bin => bin[3])), highestBin(bins)[4]];
    const yOf = lane(`Clock of core ${cores.join(', ')}: ${whole(low)} to ${whole(high)} MHz`, high || 1);
    // A reading holds until the next, and a dip must show.
    const points = bins.flatMap(([first, last, , min, , final], i) =>
      [[first, min], [last, min], [last, final], [bins[i + 1]?.[0] ?? begin + length, final]]);
    addShape(svg, 'polyline', {class: 'line', points: points.map(([x, y]) => `${xOf(x)},${yOf(y)}`).join(' ')});
  }
  const legend = legendOf([['run or frame', 'var(--accent)'], ['overlapped by another session', 'var(--hot)']]);
  if (histories.some(history => history.deadline)) legend.push(element('span', '', 'line: deadline'));
  figure.append(element('p', 'legend hint', ...legend));
}
