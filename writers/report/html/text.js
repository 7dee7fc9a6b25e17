// Numbers as text, and elements. Text enters the page only as text nodes.
'use strict';

/** @typedef {{step: number, names: string[]}} Units */
/** @type {Units} */
const TIME = {step: 1000, names: ['ns', 'µs', 'ms', 's']};
/** @type {Units} */
const BYTES = {step: 1024, names: ['B', 'KiB', 'MiB', 'GiB']};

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
const whole = value => value.toLocaleString('en-US');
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
