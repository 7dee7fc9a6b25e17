// One or two runs on one time scale, span by span.
'use strict';

/**
 * @typedef {{begin: number, end: number, self: ?number, name: string,
 *     details: string, place: string, color: string, y: number}} Box
 */

const ROW = 20;
const RUN_COLOR = '#c3cbd9';
const PREEMPTED_COLOR = '#f0734a';
const BLOCKED_COLOR = '#9a8f84';

/** @param {Box} box */
const timesOf = ({name, begin, end, self}) =>
  `${name}: ${time(end - begin)}${self === null ? '' : `, self ${time(self)}`}`;

class Timeline {
  /** @param {HTMLElement} host */
  constructor(host) {
    this.canvas = host.appendChild(element('canvas', ''));
    this.host = host;
    /** @type {Box[]} */
    this.boxes = [];
    /** @type {{text: string, y: number, strong: boolean}[]} */
    this.labels = [];
    /** @type {Map<string, string>} For the legend. */
    this.colors = new Map();
    this.chosen = -1;
    this.height = this.begin = 0;
    this.length = this.extent = 1;
    this.listen();
  }

  /**
   * @param {RunHistory} history
   * @param {?Run} [chosen] To show in place of the slowest.
   */
  show({median, slowest, p50}, chosen) {
    this.boxes = [];
    this.labels = [];
    this.colors.clear();
    this.height = ROW;
    this.canvas.replaceChildren();
    const other = chosen ?? slowest;
    const twice = median?.number === other?.number;
    if (median && !twice) this.place(median, `the nearest to the median (${time(p50)}) of the runs kept`);
    if (other) this.place(other, chosen ? 'the one chosen' : 'the slowest');
    byId('shown').textContent = twice ? 'One run' : `Median and ${chosen ? 'chosen' : 'slowest'} run`;
    byId('legend').replaceChildren(...legendOf(this.colors));
    this.extent = this.boxes.reduce((most, box) => Math.max(most, box.end), 1);
    this.chosen = -1;
    this.look(0, this.extent);
  }

  /** @param {string} name @param {string} color */
  inLegend(name, color) {
    this.colors.set(name, color);
    return color;
  }

  /** @param {string} text @param {boolean} strong */
  label(text, strong) {
    this.labels.push({text, y: this.height, strong});
    this.height += ROW;
  }

  /** Lays out a run below what is there. @param {Run} run @param {string} role */
  place({number, span, inner, absences, cut, texts}, role) {
    const missing = cut ? `; ${counted(cut, 'span')} left out at the limit` : '';
    const title = `Run ${whole(number)}: ${time(span[1])}, ${role}${missing}`;
    this.canvas.append(element('p', '', title));  // For screen readers.
    this.label(title, true);
    // Each parent before its children, so the first free row is the one below it.
    const sorted = [...inner].sort((a, b) => a[0] - b[0] || b[1] - a[1] || a[3] - b[3]);
    /** @type {Map<number, Span[]>} */
    const tracks = new Map();
    for (const one of [span, ...sorted]) {
      if (!tracks.get(one[5])?.push(one)) tracks.set(one[5], [one]);
    }
    for (const [track, spans] of tracks) {
      if (tracks.size > 1) this.label(texts[track], false);
      const place = `run ${whole(number)}, ${texts[track]}`;
      /** @type {number[]} */
      const ends = [];
      for (const [begin, duration, self, , name, , type, details] of spans) {
        let row = ends.findIndex(end => end <= begin);
        if (row < 0) row = ends.length;
        ends[row] = begin + duration;
        this.boxes.push({begin, end: ends[row], self, name: texts[name],
          details: texts[details], place, y: this.height + row * ROW,
          color: texts[type] ? this.inLegend(texts[type], colorOfType(texts[type]))
            : this.inLegend('run or scope', RUN_COLOR)});
      }
      this.height += ends.length * ROW;
      const own = absences.filter(absence => absence[3] === track);
      for (const [begin, duration, name, , preempted] of own) {
        this.boxes.push({begin, end: begin + duration, self: null, name: texts[name], details: '',
          place, y: this.height,
          color: preempted ? this.inLegend('preempted', PREEMPTED_COLOR) : this.inLegend('blocked', BLOCKED_COLOR)});
      }
      if (own.length > 0) this.height += ROW;
    }
    this.height += 6;
  }

  /** @param {number} begin @param {number} length */
  look(begin, length) {
    this.length = Math.min(Math.max(length, 10), this.extent);
    this.begin = Math.min(Math.max(begin, 0), this.extent - this.length);
    this.draw();
  }

  /** @param {number} factor @param {number} about From 0 (left) to 1 (right). */
  zoom(factor, about = 0.5) {
    const length = Math.max(this.length / factor, 10);
    this.look(this.begin + (this.length - length) * about, length);
  }

  zoomToChosen() {
    const box = this.boxes[this.chosen];
    if (!box) return;
    const length = box.end - box.begin;
    this.look(box.begin - length / 10, length * 1.2);
  }

  /** Chooses a neighbouring span, and brings it into view. @param {number} by */
  step(by) {
    if (this.boxes.length === 0) return;
    this.chosen = Math.min(Math.max(this.chosen + by, 0), this.boxes.length - 1);
    const {begin, end, y} = this.boxes[this.chosen];
    const hidden = end < this.begin || begin > this.begin + this.length;
    this.host.scrollTop = y - this.host.clientHeight / 2;
    this.look(hidden ? begin - this.length / 2 : this.begin, this.length);
  }

  listen() {
    const {canvas} = this;
    /** @type {Record<string, () => void>} */
    const keys = {
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(0.5),
      '0': () => this.look(0, this.extent),
      arrowleft: () => this.look(this.begin - this.length / 5, this.length),
      arrowright: () => this.look(this.begin + this.length / 5, this.length),
      n: () => this.step(1),
      p: () => this.step(-1),
      enter: () => this.zoomToChosen(),
    };
    this.host.onkeydown = event => {
      const action = keys[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    byId('zoom-in').onclick = keys['+'];
    byId('zoom-out').onclick = keys['-'];
    byId('zoom-all').onclick = keys['0'];
    canvas.ondblclick = keys.enter;
    canvas.addEventListener('wheel', event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(2 ** (-event.deltaY / 200), event.offsetX / canvas.clientWidth);
    }, {passive: false});
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      this.point(event);
    };
    canvas.onpointermove = event => this.point(event);
    canvas.onpointerleave = () => showTip('');
  }

  /** @param {PointerEvent} event */
  point(event) {
    const {buttons, movementX, offsetX, offsetY} = event;
    const pixel = this.length / this.canvas.clientWidth;
    const at = this.begin + offsetX * pixel;
    this.chosen = this.boxes.findIndex(({begin, end, y}) =>
      offsetY >= y && offsetY < y + ROW &&
      at >= begin && at <= Math.max(end, begin + pixel));
    this.look(this.begin - (buttons ? movementX * pixel : 0), this.length);
    const box = this.boxes[this.chosen];
    showTip(box ? `${timesOf(box)}\n${box.details}`.trim() : '', event);
  }

  draw() {
    const {canvas, begin, length} = this;
    const chosen = this.boxes[this.chosen];
    byId('view').textContent = `${time(begin)} to ${time(begin + length)}`;
    byId('span').textContent = chosen ? `${timesOf(chosen)}, at ${time(chosen.begin)} in ${chosen.place}` : '';

    // Browsers draw nothing on a larger canvas.
    const density = Math.min(devicePixelRatio, 16000 / this.height);
    canvas.style.height = `${this.height}px`;
    const width = canvas.clientWidth;
    canvas.width = width * density;
    canvas.height = this.height * density;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    const style = getComputedStyle(canvas);
    /** @param {number} ns */
    const xOf = ns => ((ns - begin) / length) * width;
    pen.scale(density, density);
    pen.font = `11px ${style.fontFamily}`;
    for (const {value, label} of ticks(begin, begin + length, width / 100, TIME)) {
      pen.fillStyle = style.getPropertyValue('--line');
      pen.fillRect(Math.round(xOf(value)), 4, 1, this.height);
      pen.fillStyle = style.getPropertyValue('--faint');
      pen.fillText(label, xOf(value) + 5, 14);
    }
    for (const box of this.boxes) {
      if (box.end < begin || box.begin > begin + length) continue;
      const left = Math.max(xOf(box.begin), 0);
      const room = Math.max(Math.min(xOf(box.end), width) - left - 1, 1);
      pen.fillStyle = box.color;
      pen.fillRect(left, box.y, room, ROW - 1);
      if (box === chosen) {
        pen.strokeStyle = style.color;
        pen.strokeRect(left + 0.5, box.y + 0.5, room - 1, ROW - 2);
      }
      if (room < 24) continue;
      pen.save();
      pen.beginPath();
      pen.rect(left, box.y, room - 2, ROW);
      pen.clip();
      pen.fillStyle = '#141a24';
      pen.fillText(box.name, left + 4, box.y + 14);
      pen.restore();
    }
    for (const {text, y, strong} of this.labels) {
      pen.font = `${strong ? '600 12px' : '11px'} ${style.fontFamily}`;
      pen.fillStyle = strong ? style.color : style.getPropertyValue('--faint');
      pen.fillText(text, 4, y + 14);
    }
  }
}
