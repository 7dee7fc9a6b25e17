// A table that sorts by any column.
'use strict';

/**
 * A column with `format` holds numbers; null stands for none.
 * @template Row
 * @typedef {{title: string, value: (row: Row) => string|number|null,
 *     format?: (value: number) => string}} Column
 */

/** More rows than this at once would make typing in the search box lag. */
const ROWS_AT_ONCE = 300;
const collator = new Intl.Collator('en', {numeric: true});

/**
 * Adds a table to `parent`, and returns a function that replaces its rows.
 * @template Row
 * @param {HTMLElement} parent @param {Row[]} rows @param {Column<Row>[]} columns
 * @param {string} [sortedBy] The title of a column.
 */
function addTable(parent, rows, columns, sortedBy) {
  let key = columns.find(column => column.title === sortedBy);
  let descending = true;
  let limit = ROWS_AT_ONCE;
  const body = element('tbody', '');
  const more = element('button', 'more');
  more.onclick = () => {
    limit *= 2;
    draw();
  };
  const headings = columns.map(column => {
    const button = element('button', '', column.title);
    button.onclick = () => {
      descending = key === column ? !descending : Boolean(column.format);
      key = column;
      draw();
    };
    return element('th', column.format ? 'number' : '', button);
  });

  /** @param {Row} row @param {Column<Row>} column */
  function cell(row, {value, format}) {
    const content = value(row);
    if (!format) return element('td', '', String(content));
    if (content === null) return element('td', 'number', '–');
    const made = element('td', 'number', format(Number(content)));
    return format === percent ? showShare(made, Number(content)) : made;
  }

  /** @param {Row} a @param {Row} b */
  function compare(a, b) {
    if (!key) return 0;
    const [x, y] = [key.value(a), key.value(b)];
    const order = key.format
      ? Number(x) - Number(y)
      : collator.compare(String(x), String(y));
    return descending ? -order : order;
  }

  function draw() {
    const order = descending ? 'descending' : 'ascending';
    headings.forEach((heading, i) => {
      if (columns[i] === key) heading.setAttribute('aria-sort', order);
      else heading.removeAttribute('aria-sort');
    });
    body.replaceChildren();
    for (const row of [...rows].sort(compare).slice(0, limit)) {
      body.append(element('tr', '', ...columns.map(column => cell(row, column))));
    }
    more.hidden = rows.length <= limit;
    more.textContent = `Show more than these ${whole(limit)}`;
  }

  const head = element('thead', '', element('tr', '', ...headings));
  parent.append(element('div', 'panel table', element('table', '', head, body), more));
  parent.hidden = rows.length === 0;
  draw();
  return (/** @type {Row[]} */ replacement) => {
    rows = replacement;
    limit = ROWS_AT_ONCE;
    draw();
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

/** The cells of a row by heading, each also as text. @param {Table} table @param {Cell[]} row */
const cellsOf = (table, row) => Object.fromEntries(table.columns.map(([heading, type], i) => {
  const value = row[i];
  return [heading, {value, text: value === null ? '–' : FORMATS[type]?.(Number(value)) ?? `${value}`}];
}));
