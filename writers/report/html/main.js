// Fills in the sections of the page.
'use strict';

/** Which process is meant, if there are several. @param {{pid: number}} owner */
const pidSuffix = ({pid}) => (data.processes.length > 1 ? `, pid ${pid}` : '');

/** @param {Session} session */
const figuresOf = ({figures}) => cellsOf(figures, figures.rows[0]);

/** @param {string} id @param {unknown[]} lines Those that are not text are left out. */
function showLines(id, lines) {
  for (const line of lines) {
    if (typeof line === 'string') byId(id).append(element('p', '', line));
  }
  byId(id).hidden = !byId(id).hasChildNodes();
}

function showStatus() {
  const {processes, sessions, scopes} = data;
  const subject = processes.length > 1 ? `${processes.length} processes` : processes[0]?.name;
  document.title = byId('title').textContent = subject ? `Profile of ${subject}` : 'Profile';
  const runs = sessions.reduce((sum, session) => sum + Number(figuresOf(session).runs.value), 0);
  byId('status').textContent = [counted(sessions.length, 'session'),
    counted(runs, 'run'), counted(data.dropped, 'dropped event')].join(' · ');
  showLines('warnings', [
    !data.final && 'Incomplete report: the recording had not ended.',
    sessions.length + scopes.rows.length === 0 && 'No run, op or scope has been counted.',
    ...data.faults.map(([meaning, count]) =>
      `${meaning[0].toUpperCase()}${meaning.slice(1)}: ${whole(count)}`),
    data.tooManySubgraphs && 'Only the first subgraphs to run have charts. The tables cover all.',
    data.tooManyOpenRuns && 'Too many runs were open at once, so the timeline may lack spans.',
  ]);
  showLines('notes', [
    'Percentiles are within 1%. Other times are exact, and rounded for display.',
    'Self time leaves out nested ops and runs. The share of an op is its self ' +
      'time over the time of its session\'s outermost runs.',
    data.warmups > 0 && `Left out of all times: ${counted(data.warmups, 'warm-up run')}.`,
    ...data.caveats,
    'Written by ringtrace.',
  ]);
}

function showSessions() {
  for (const session of data.sessions) {
    const {p50, runs, total, share, ...others} = figuresOf(session);
    const figures = Object.entries(others).map(([heading, {text}]) =>
      element('div', '', element('dt', '', heading), element('dd', '', text)));
    const subgraphs = session.subgraphs.rows.flatMap(row => {
      const {subgraph, ...cells} = cellsOf(session.subgraphs, row);
      return Object.entries(cells).filter(([, {value}]) => value !== null)
          .map(([heading, {text}]) => element('p', '', `${subgraph.text}: ${text} ${heading}`));
    });
    byId('cards').append(element('article', 'panel',
        element('h3', '', session.name),
        element('p', '', element('strong', '', p50.text),
            element('span', 'hint', `median of ${counted(Number(runs.value), 'run')}`)),
        element('dl', '', ...figures),
        ...subgraphs,
        showShare(element('p', 'hint', `${total.text} in all, ${share.text} of all sessions`),
            Number(share.value))));
  }
  byId('sessions').hidden = data.sessions.length === 0;
}

/** @param {() => void} draw Called now, and when the width or the theme changes. */
function keepDrawn(draw) {
  draw();
  addEventListener('resize', draw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
}

function showRuns() {
  const select = /** @type {HTMLSelectElement} */ (byId('subgraph'));
  const histories = data.sessions.flatMap(session => session.histories);
  for (const {place} of histories) select.append(element('option', '', place));
  byId('runs').hidden = histories.length === 0;
  if (histories.length === 0) return;
  const timeline = new Timeline(byId('timeline'));
  const draw = () => {
    drawLatency(byId('latency'), histories[select.selectedIndex]);
    drawDistribution(byId('distribution'), histories[select.selectedIndex]);
    timeline.draw();
  };
  select.onchange = () => {
    timeline.show(histories[select.selectedIndex]);
    draw();
  };
  timeline.show(histories[0]);
  keepDrawn(draw);
}

function showOps() {
  const ops = data.ops.table.rows;
  const searched = data.ops.searched.map(text => text.toLowerCase());
  const setRows = addTable(byId('ops'), ops, columnsOf(data.ops.table), 'Self');
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  byId('op-count').textContent = counted(ops.length, 'op');
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = ops.filter((_, i) => words.every(word => searched[i].includes(word)));
    byId('op-count').textContent = `${whole(found.length)} of ${counted(ops.length, 'op')}`;
    setRows(found);
  };
}

function showOtherTables() {
  addTable(byId('slow'), data.slowRuns, [
    {title: 'Session / subgraph', value: run => run.place},
    {title: 'Run', value: run => run.number, format: whole},
    {title: 'Took', value: run => run.duration, format: time},
    {title: 'Median', value: run => run.median, format: time},
    {title: 'Excess', value: run =>
      run.excess.map(([op, ns]) => `${op} +${time(ns)}`).join(', ') ||
          (run.hasOps ? 'spread over all ops' : 'its ops were not timed')},
    {title: 'Evidence', value: run => run.evidence},
  ], 'Took');
  addTable(byId('cores'), data.coreTypes.rows, columnsOf(data.coreTypes));
  addTable(byId('faults'), data.pageFaults.rows, columnsOf(data.pageFaults));
  addTable(byId('scopes'), data.scopes.rows, columnsOf(data.scopes), 'Total');
}

function showMemory() {
  const tracked = `Tracked live bytes${data.approximateMemory ? ', approximate' : ''}`;
  /** @type {(() => void)[]} */
  const charts = [];
  for (const process of data.processes) {
    const all = [...process.rss, ...process.live];
    const begin = Math.min(...all.map(bin => bin[0]));
    const end = Math.max(...all.map(bin => bin[1]));
    for (const [title, bins] of Object.entries(
        {'Resident memory, as sampled': process.rss, [tracked]: process.live})) {
      if (bins.length === 0) continue;
      const figure = byId('memory-charts').appendChild(element('figure', 'panel'));
      charts.push(() => drawMemory(figure, title + pidSuffix(process), bins, begin, end));
    }
  }
  byId('memory').hidden = charts.length === 0;
  keepDrawn(() => charts.forEach(draw => draw()));
}

function showContents() {
  for (const section of document.querySelectorAll('section')) {
    if (section.hidden) continue;
    const link = element('a', '', section.querySelector('h2')?.textContent ?? '');
    link.href = `#${section.id}`;
    byId('contents').append(link);
  }
}

showStatus();
showSessions();
showOps();
showOtherTables();
showRuns();
showMemory();
showContents();
