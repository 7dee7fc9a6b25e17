// The table of ops with its search, and the plot of their rates.
'use strict';

/**
 * The rows that have all the words of `query`. A number is a whole one, and
 * belongs to the word before it, as in "session 2", if any row has them so.
 * @param {string} query @param {string[]} texts In lower case.
 */
function search(query, texts) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const plain = words.map(word => word.replace(/[^a-z0-9]/g, '\\$&'));
  /** @type {RegExp[]} */
  const tests = [];
  words.forEach((word, i) => {
    if (!/^\d+$/.test(word)) return void tests.push(new RegExp(plain[i]));
    const pair = new RegExp(`${plain[i - 1]}[ ._-]?${word}(?!\\d)`);
    const paired = i > 0 && (/^(session|pid)$/.test(words[i - 1]) || texts.some(text => pair.test(text)));
    tests.push(paired ? pair : new RegExp(`(?:^|\\D)${word}(?!\\d)`));
  });
  return (/** @type {number} */ row) => tests.every(test => test.test(texts[row]));
}

function showOps() {
  const {table, searched, work} = data.ops;
  const noun = data.sessions.length > 0 ? 'op' : 'scope';
  const columns = columnsOf(table);
  if (noun === 'scope' && columns.length > 0) {
    byId('op-title').textContent = 'Scopes';
    columns[0].title = 'Scope';
  }
  const texts = searched.map(text => text.toLowerCase());
  const setRows = addTable(byId('ops'), table.rows, columns, {sortedBy: 'Steady'});
  const box = /** @type {HTMLInputElement} */ (byId('search'));
  /** @param {Cell[][]} rows @param {string} title */
  const values = (rows, title) => {
    const column = columns.find(one => one.title === title);
    return rows.map(row => column?.value(row));
  };
  /** @param {Cell[][]} rows @param {string} title */
  const sum = (rows, title) => values(rows, title).reduce((a, b) => Number(a) + Number(b), 0);
  follow(box, () => {
    const matches = search(box.value, texts);
    const found = table.rows.filter((_, i) => matches(i));
    setRows(found);
    byId('op-count').textContent = counted(table.rows.length, noun);
    if (!box.value.trim()) return;
    // Shares of different sessions do not add up to anything.
    const sessions = new Set(values(found, 'Session / subgraph')
        .map(place => String(place).replace(/ \/ (?!.* \/ ).*/s, '')));
    const share = sessions.size === 1
      ? `, ${percent(Number(sum(found, 'Share')))} of ${noun === 'op' ? 'their session' : 'all'}` : '';
    byId('op-count').textContent = `${whole(found.length)} of ${counted(table.rows.length, noun)}: ` +
        `${time(Number(sum(found, 'Self')))} of self time${share}`;
  });
  byId('roof').hidden = work.length === 0;
  if (work.length > 0) keepDrawn(() => drawRoofline(byId('roofline')));
}
