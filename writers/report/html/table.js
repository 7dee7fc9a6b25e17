// A table that sorts by any column.
'use strict';

/**
 * A column with `format` holds numbers; null stands for none.
 * @template Row
 * @typedef {{title: string, value: (row: Row) => string|number|null,
 *     format?: (value: number) => string}} Column
 */

/** A table shows so many at a time, which keeps every action quick. */
const ROWS_AT_ONCE = 100;

/** Sorts as people do: "$2" before "$10". It is faster than a collator. @param {string} text */
const sortKey = text => text.toLowerCase().replace(/\d+/g, digits => digits.padStart(12, '0'));

/**
 * Adds a table to `parent`, and returns a function that replaces its rows.
 * @template Row
 * @param {HTMLElement} parent @param {Row[]} rows @param {Column<Row>[]} columns
 * @param {{sortedBy?: string, open?: (row: Row) => void}} [options] The title of
 *     a column, and what a click on a row does.
 */
function addTable(parent, rows, columns, {sortedBy, open} = {}) {
  let key = columns.find(column => column.title === sortedBy);
  let descending = true;
  let first = 0;
  let sorted = rows;
  /** @type {Map<Column<Row>, Map<Row, string|number>>} */
  const keys = new Map(columns.map(column => [column, new Map()]));
  const body = element('tbody', '');
  const place = element('output', '');
  const [back, on] = ['Previous', 'Next'].map((title, i) => {
    const button = element('button', '', title);
    button.onclick = () => draw(first + (i ? ROWS_AT_ONCE : -ROWS_AT_ONCE));
    return button;
  });
  const pager = element('div', 'bar pager', back, on, place);
  const headings = columns.map(column => {
    const button = element('button', '', column.title);
    button.onclick = () => {
      descending = key === column ? !descending : Boolean(column.format);
      key = column;
      sort();
    };
    return element('th', column.format ? 'number' : '', button);
  });
  const head = element('thead', '', element('tr', '', ...headings));
  const panel = element('div', 'panel table', element('table', '', head, body), pager);

  /** @param {Row} row @param {Column<Row>} column */
  function cell(row, {value, format}) {
    const content = value(row);
    if (!format) return Object.assign(element('td', '', String(content)), {title: content});
    if (content === null) return element('td', 'number', '–');
    const made = element('td', 'number', format(Number(content)));
    return format === percent ? showShare(made, Number(content)) : made;
  }

  /** @param {Row} row */
  function line(row) {
    const made = element('tr', open ? 'opens' : '', ...columns.map(column => cell(row, column)));
    if (!open) return made;
    made.tabIndex = 0;
    made.onclick = () => open(row);
    made.onkeydown = event => void (event.key === 'Enter' && open(row));
    return made;
  }

  /** @param {Row} row @param {Column<Row>} column */
  function keyOf(row, column) {
    if (column.format) return column.value(row) ?? -Infinity;
    const known = keys.get(column);
    if (!known?.has(row)) known?.set(row, sortKey(String(column.value(row))));
    return known?.get(row) ?? '';
  }

  function sort() {
    const column = key;
    const sign = descending ? -1 : 1;
    sorted = !column ? rows : rows.map(row => ({row, by: keyOf(row, column)}))
        .sort((a, b) => (a.by < b.by ? -sign : a.by > b.by ? sign : 0)).map(({row}) => row);
    headings.forEach((heading, i) => {
      if (columns[i] !== key) heading.removeAttribute('aria-sort');
      else heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    });
    draw(0);
  }

  /** @param {number} from */
  function draw(from) {
    first = from;
    const last = Math.min(first + ROWS_AT_ONCE, sorted.length);
    panel.scrollTop = 0;
    body.replaceChildren(...sorted.slice(first, last).map(line));
    pager.hidden = sorted.length <= ROWS_AT_ONCE;
    back.disabled = first === 0;
    on.disabled = last === sorted.length;
    place.textContent = `${whole(first + 1)} to ${whole(last)} of ${whole(sorted.length)}`;
  }

  parent.append(panel);
  parent.hidden = rows.length === 0;
  sort();
  return (/** @type {Row[]} */ replacement) => {
    rows = replacement;
    sort();
  };
}

const FORMATS = {text: undefined, count: whole, time, percent, rate};

/** @param {Table} table @returns {Column<Cell[]>[]} */
const columnsOf = table => table.columns.map(([heading, type], i) => ({
  // "Mean", but "p50".
  title: heading.replace(/^[a-z](?!\d)/, letter => letter.toUpperCase()),
  value: row => row[i] ?? (type === 'text' ? '' : null),
  format: FORMATS[type],
}));

/** @param {HTMLElement} parent @param {Table} table */
const drawTable = (parent, table) => addTable(parent, table.rows, columnsOf(table));

/** The cells of a row by heading, each also as text. @param {Table} table @param {Cell[]} row */
const cellsOf = (table, row) => Object.fromEntries(table.columns.map(([heading, type], i) => {
  const value = row[i];
  return [heading, {value, text: value === null ? '–' : FORMATS[type]?.(Number(value)) ?? `${value}`}];
}));
