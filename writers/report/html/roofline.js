// Ops by their rate of FLOPs, against the FLOPs for each byte that they touch.
'use strict';

const MOST_DOTS = 1000;

/** Powers of ten around `values`, and a scale for them. @param {number[]} values @param {number} from @param {number} to */
function logAxis(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.max(Math.ceil(Math.log10(Math.max(...values))), low + 1);
  /** @param {number} value */
  const at = value => from + ((to - from) * (Math.log10(value) - low)) / (high - low);
  const marks = Array.from({length: high - low + 1}, (_, i) => Number(`1e${low + i}`));
  return {at, marks};
}

/** @param {HTMLElement} figure */
function drawRoofline(figure) {
  const {table, work} = data.ops;
  const dots = work.map(([row, intensity, speed]) => ({cells: cellsOf(table, table.rows[row]), intensity, speed}))
      .sort((a, b) => Number(b.cells.self.value) - Number(a.cells.self.value)).slice(0, MOST_DOTS);
  const caption = element('figcaption', '', element('b', '', 'GFLOP/s against FLOPs per byte'),
      element('span', 'hint', 'area: self time; a large dot below those around it has the most to gain'));
  figure.replaceChildren(caption);
  const [width, height] = [caption.clientWidth, 280];
  const svg = addShape(figure, 'svg', {height, role: 'img', 'aria-label': 'GFLOP/s against FLOPs per byte'});
  const across = logAxis(dots.map(dot => dot.intensity), 44, width - 20);
  const up = logAxis(dots.map(dot => dot.speed), height - 22, 14);
  for (const mark of across.marks) {
    const x = across.at(mark);
    addShape(svg, 'line', {class: 'grid', x1: x, x2: x, y1: 14, y2: height - 22});
    addShape(svg, 'text', {x, y: height - 4, 'text-anchor': 'middle'}, String(mark));
  }
  for (const mark of up.marks) {
    const y = up.at(mark);
    addShape(svg, 'line', {class: 'grid', x1: 44, x2: width - 20, y1: y, y2: y});
    addShape(svg, 'text', {x: 38, y: y + 4, 'text-anchor': 'end'}, String(mark));
  }
  const largest = Math.max(Number(dots[0].cells.self.value), 1);
  for (const {cells, intensity, speed} of dots) {
    const dot = addShape(svg, 'circle', {cx: across.at(intensity), cy: up.at(speed),
      r: 2.5 + 10 * Math.sqrt(Number(cells.self.value) / largest),
      fill: colorOfType(cells.type.text), stroke: 'var(--faint)', 'stroke-width': 0.5, opacity: 0.85});
    const text = [cells.op.text, cells.layer?.value, cells['session / subgraph'].text,
      `${rate(speed)} GFLOP/s, ${rate(intensity)} FLOPs per byte, ${cells.share.text} of its session`];
    dot.onpointermove = event => showTip(text.filter(Boolean).join('\n'), event);
    dot.onpointerleave = () => showTip('');
  }
  const types = new Set(dots.map(dot => dot.cells.type.text));
  figure.append(element('p', 'legend hint', ...legendOf([...types].map(type => [type, colorOfType(type)]))));
}
