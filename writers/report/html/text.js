// Numbers as text, and elements. Text enters the page only as text nodes.
'use strict';

/** @typedef {{step: number, names: string[]}} Units */
/** @type {Units} */
const TIME = {step: 1000, names: ['ns', 'µs', 'ms', 's']};
/** @type {Units} */
const BYTES = {step: 1024, names: ['B', 'KiB', 'MiB', 'GiB']};

// Making one for each number would take most of a table's time.
const WHOLE = new Intl.NumberFormat('en-US');

/** The unit that suits `value`. @param {Units} units @param {number} value */
function unitFor({step, names}, value) {
  let power = 0;
  while (power + 1 < names.length && value >= step ** (power + 1)) ++power;
  return {size: step ** power, name: names[power]};
}

/** To four digits. @param {Units} units @param {number} value */
function amount(units, value) {
  const {size, name} = unitFor(units, value);
  const scaled = value / size;
  const decimals = size === 1 ? 0 : scaled < 10 ? 3 : scaled < 100 ? 2 : 1;
  return `${scaled.toFixed(decimals)}\u00a0${name}`;
}

/** @param {number} ns */
const time = ns => amount(TIME, ns);
/** @param {number} value */
const whole = value => WHOLE.format(value);
/** To three digits or more. @param {number} value */
const rate = value => (value < 99.95 ? value.toPrecision(3) : whole(Math.round(value)));
/** @param {number} count @param {string} noun */
const counted = (count, noun) =>
  `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
/** @param {?number} share */
const percent = share => (share === null ? '–' : `${share.toFixed(1)}%`);

/**
 * About `count` round values from `low` to `high`, with their labels.
 * @param {number} low @param {number} high @param {number} count
 * @param {Units} [units]
 */
function ticks(low, high, count, units) {
  const {size, name} = units ? unitFor(units, high) : {size: 1, name: ''};
  const rough = Math.max((high - low) / count, 1) / size;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(n => n * power >= rough) ?? 10);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const result = [];
  const first = Math.ceil(low / size / step);
  for (let i = 0; i <= count && (first + i) * step * size <= high; ++i) {
    const value = (first + i) * step;
    const label = units ? `${value.toFixed(decimals)} ${name}` : whole(value);
    result.push({value: value * size, label});
  }
  return result;
}

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Node|string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Fills `target` from the left. @param {HTMLElement} target @param {?number} share */
function showShare(target, share) {
  target.classList.add('share');
  target.style.setProperty('--share', `${share ?? 0}%`);
  return target;
}

const PALETTE = ['#8fb6fa', '#7fd6b8', '#f7c772', '#c9a9f5', '#f5a3a3', '#86d3ea',
  '#c3dc82', '#f3a9d6'];
/** @type {Map<string, string>} */
const typeColors = new Map();

/** The same for one type of op in every chart. @param {string} type */
function colorOfType(type) {
  if (!typeColors.has(type)) typeColors.set(type, PALETTE[typeColors.size % PALETTE.length]);
  return typeColors.get(type) ?? '';
}

/** @param {Iterable<[string, string]>} entries Each a name and a colour. */
const legendOf = entries => [...entries].map(([name, color]) => {
  const swatch = element('i', '');
  swatch.style.background = color;
  return element('span', '', swatch, name);
});

/** Shows `text` at the pointer, or nothing. @param {string} text @param {MouseEvent} [event] */
function showTip(text, event) {
  const tip = byId('tip');
  tip.hidden = !text || !event;
  if (!text || !event) return;
  tip.textContent = text;
  tip.style.left = '0';  // Or its width would depend on where it was.
  const {clientWidth, clientHeight} = document.documentElement;
  const below = event.clientY + 16 + tip.offsetHeight <= clientHeight;
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, clientWidth - tip.offsetWidth - 4), 0)}px`;
  tip.style.top = `${below ? event.clientY + 16 : event.clientY - 8 - tip.offsetHeight}px`;
}

/** @param {() => void} draw Called now, and when the width or the theme changes. */
function keepDrawn(draw) {
  draw();
  addEventListener('resize', draw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
}

/**
 * Calls `apply` now, at each change, and when the browser has put back an earlier
 * value, which it does without an event.
 * @param {HTMLInputElement|HTMLSelectElement} control @param {() => void} apply
 */
function follow(control, apply) {
  let applied = '';
  const state = () => `${control.value} ${'selectedIndex' in control && control.selectedIndex}`;
  const update = () => {
    if (applied === state()) return;
    applied = state();
    apply();
  };
  control.addEventListener('input', update);
  addEventListener('pageshow', () => setTimeout(update));
  update();
}
