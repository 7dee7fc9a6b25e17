// The sections that answer what to optimise, why a frame was late and who slowed whom.
'use strict';

function showFindings() {
  byId('finding-list').append(...data.findings.map(text => element('p', '', text)));
  byId('findings').hidden = data.findings.length === 0;
}

function showBreakdowns() {
  const select = /** @type {HTMLSelectElement} */ (byId('breakdown'));
  byId('where').hidden = data.breakdowns.length === 0;
  if (data.breakdowns.length === 0) return;
  select.append(...data.breakdowns.map(({title}) => element('option', '', title)));
  follow(select, () => {
    const {groups, gains} = data.breakdowns[select.selectedIndex];
    byId('groups').replaceChildren();
    for (const table of [...groups, gains]) {
      drawTable(byId('groups').appendChild(element('div', '')), table);
    }
  });
}

function showTogether() {
  byId('together').hidden = data.histories.length + data.deadlines.rows.length === 0;
  byId('lanes').hidden = data.histories.length === 0;
  drawTable(byId('deadlines'), data.deadlines);
  drawTable(byId('interference'), data.interference);
  if (data.histories.length > 0) keepDrawn(() => drawLanes(byId('lanes')));
}

function showRuns() {
  const select = /** @type {HTMLSelectElement} */ (byId('subgraph'));
  const {histories} = data;
  byId('runs').hidden = byId('slow').hidden = histories.length === 0;
  if (histories.length === 0) return;
  select.append(...histories.map(({place}) => element('option', '', place)));
  const timeline = new Timeline(byId('timeline'));
  const draw = () => {
    drawLatency(byId('latency'), histories[select.selectedIndex]);
    drawDistribution(byId('distribution'), histories[select.selectedIndex]);
    timeline.draw();
  };
  follow(select, () => {
    timeline.show(histories[select.selectedIndex]);
    draw();
  });
  keepDrawn(draw);

  /** @param {SlowRun} run */
  function open({place, picture}) {
    const index = histories.findIndex(history => history.place === place);
    if (index < 0) return;
    select.selectedIndex = index;
    select.dispatchEvent(new Event('input'));
    timeline.show(histories[index], picture);
    if (!picture) byId('shown').textContent += '; the one chosen had too many spans to keep';
    byId('timeline').scrollIntoView({block: 'center'});
  }
  addTable(byId('slow'), data.slowRuns, [
    {title: 'Of', value: run => run.place + (run.late ? ', late' : '')},
    {title: 'Run', value: run => run.number, format: whole},
    {title: 'Took', value: run => run.duration, format: time},
    {title: 'Median', value: run => run.median, format: time},
    {title: 'Excess', value: run => run.excess},
    {title: 'Evidence', value: run => run.evidence},
  ], {open});
}
