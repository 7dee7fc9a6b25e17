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
  const {processes, sessions, source} = data;
  const subject = processes.length > 1 ? `${processes.length} processes` : processes[0]?.name;
  document.title = byId('title').textContent =
      `${subject ? `Profile of ${subject}` : 'Profile'}${source ? ` · ${source}` : ''}`;
  const runs = sessions.reduce((sum, session) => sum + Number(figuresOf(session).runs.value), 0);
  byId('status').textContent = [counted(sessions.length, 'session'),
    counted(runs, 'run'), counted(data.dropped, 'dropped event')].join(' · ');
  showLines('warnings', [
    !data.final && 'Incomplete report: the recording had not ended.',
    sessions.length + data.ops.table.rows.length === 0 && 'No run, op or scope has been counted.',
    ...data.faults.map(([meaning, count]) =>
      `${meaning[0].toUpperCase()}${meaning.slice(1)}: ${whole(count)}`),
    data.tooManySubgraphs && 'Only the first subgraphs to run have charts. The tables cover all.',
    data.tooManyOpenRuns && 'Too many runs were open at once, so the timeline may lack spans.',
  ]);
  showLines('notes', [
    'Percentiles are within 1%. Other times are exact, and rounded for display.',
    'Self time leaves out nested ops and runs. The share of an op is its self ' +
      'time over the time of its session\'s outermost runs. Steady is self time without stalls, and ranks the ops.',
    data.warmups > 0 && `Left out of all times: ${counted(data.warmups, 'warm-up run')}.`,
    ...data.caveats,
    'Written by ringtrace.',
  ]);
}

function showSessions() {
  for (const session of data.sessions) {
    const {p50, runs, total, share, ...others} = figuresOf(session);
    const figures = Object.entries(others).filter(([, {value}]) => value !== null).map(([heading, {text}]) =>
      element('div', '', element('dt', '', heading), element('dd', '', text)));
    const subgraphs = session.subgraphs.rows.flatMap(row => {
      const {subgraph, ...cells} = cellsOf(session.subgraphs, row);
      return Object.entries(cells).filter(([, {value}]) => value !== null)
          .map(([heading, {text}]) => element('p', '', `${subgraph.text}: ${text} ${heading}`));
    });
    byId('cards').append(element('article', 'panel',
        element('h3', '', session.name),
        p50.value === null ? element('p', 'hint', counted(Number(runs.value), 'run'))
          : element('p', '', element('strong', '', p50.text),
              element('span', 'hint', `median of ${counted(Number(runs.value), 'run')}`)),
        element('dl', '', ...figures),
        ...subgraphs,
        showShare(element('p', 'hint', `${total.text} in all, ${share.text} of all sessions`),
            Number(share.value))));
  }
  byId('sessions').hidden = data.sessions.length === 0;
}

function showSections() {
  let section = element('section', '');
  for (const {title, isPart, table, text} of data.sections) {
    if (!isPart) {
      section = element('section', '');
      section.id = title.toLowerCase().replace(/\W+/g, '-').replace(/^memory/, 'allocations');
      document.querySelector('main')?.append(section);
    }
    section.append(element(isPart ? 'h3' : 'h2', '', title));
    if (text) section.append(element('p', 'hint', text));
    drawTable(section, table);
  }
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
showFindings();
showSessions();
showBreakdowns();
showTogether();
showRuns();
showOps();
showMemory();
showSections();
showContents();
