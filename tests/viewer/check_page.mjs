// Uses the pages of viewer_scene, and the demo's, in one headless Chromium.
//
//   node check_page.mjs CHROMIUM SCENE_PREFIX [DEMO_PREFIX]

import assert from 'node:assert/strict';
import {after, test} from 'node:test';
import {pathToFileURL} from 'node:url';

const [executablePath, scene, demo] = process.argv.slice(2);
const playwright = await import('playwright-core').catch(error => {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
  console.log('skipped: run "npm ci" in tests/viewer');
  process.exit(0);
});
const browser = await playwright.chromium.launch({
  executablePath,
  chromiumSandbox: process.getuid?.() !== 0,  // As root it cannot start with one.
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
    '--disable-background-networking', '--disable-component-update'],
});
after(() => browser.close());

const MARKUP = '</script><!--<img src=x onerror=alert(1)>@DATA@';
const page = await browser.newPage();
let opened;
const complaints = [];
page.on('console', message => complaints.push(message.text()));
page.on('pageerror', error => complaints.push(error.message));
page.on('request', request => {
  if (request.url() !== opened) complaints.push(`request for ${request.url()}`);
});

function check(name, prefix, body) {
  test(name, async () => {
    const url = pathToFileURL(`${prefix}.html`).href;
    if (url !== opened) await page.goto(opened = url);
    await body();
    assert.deepEqual(complaints.splice(0), []);
  });
}
const texts = async selector => (await page.locator(selector).allTextContents())
    .map(one => one.replaceAll('\u00a0', ' '));
const text = async selector => (await texts(selector)).join('|');
const opNames = () => texts('#ops td:first-child');
const picture = () => page.$eval('canvas', canvas => canvas.toDataURL());

check('states the figures of sessions and ops, and the drops', scene, async () => {
  assert.equal(await text('#status'), '2 sessions · 5,000 runs · 12 dropped events');
  assert.match(await text('#warnings'), /: 12$/);
  assert.match(await text('#cards article:first-child'), /median of 4,999 runs.*max9\.000 ms/);
  assert.match(await text('#ops tbody tr:first-child td'),
      /^\$0 Conv2D\|3\.007 s\|60\.1%\|(2\.9|3\.0)\d\d s\|Conv2D\|net \(session 0\) \/ main\|4,999\|601\.5 µs\|.*\|8\.600 ms\|3\.007 s\|cpu$/);
  assert.match(await text('#slow tbody td'), /\|3,333\|9\.000 ms\|.*\|\$0 Conv2D \+8 ms\|/);
});

check('thins long series out, and keeps their spikes and dips', scene, async () => {
  const groups = await texts('#latency title');
  assert.ok(groups.length > 200 && groups.length <= 512, `${groups.length}`);
  assert.match(groups[0], /^Runs 1 to \d+: 500\.0 µs to 1\.000 ms$/);
  assert.equal(groups.filter(group => group.endsWith('9.000 ms')).length, 1);
  assert.match(await text('#latency figcaption'), /slowest 9\.000 ms in run 3,333/);
  assert.deepEqual((await texts('#distribution title')).map(one => one.split(': ')[1]),
      ['1 run', '4,997 runs', '1 run']);
  assert.match(await text('#memory figcaption'),
      /peak 64\.00 MiB; last 2\.000 MiB\|Tracked.*peak 3\.000 KiB/);
});

check('sorts by mouse and keyboard, and searches', scene, async () => {
  const marked = `$0 ${MARKUP}`;
  assert.deepEqual(await opNames(), ['$0 Conv2D', '$0 Add', marked, '$1 While']);
  await page.click('#ops th:has-text("Count") button');
  assert.equal((await opNames())[0], marked);
  await page.keyboard.press('Enter');
  assert.equal((await opNames())[3], marked);
  assert.equal(await text('#ops th[aria-sort=ascending]'), 'Count');
  await page.fill('#search', 'NET body');
  assert.deepEqual(await opNames(), ['$0 Add']);
  assert.equal(await text('#op-count'), '1 of 4 ops: 2.000 s of self time, 39.9% of their session');
  await page.fill('#search', '');
  assert.equal((await opNames()).length, 4);
});

check('zooms and steps through the median and the slowest run', scene, async () => {
  assert.match(await text('canvas p'),
      /^Run \d+: 1\.000 ms, the nearest .* kept\|Run 3,333: 9\.000 ms, the slowest$/);
  const whole = await picture();
  await page.click('#zoom-in');
  assert.equal(await text('#view'), '2.250 ms to 6.750 ms');
  assert.notEqual(await picture(), whole);
  await page.press('#timeline', 'ArrowRight');
  assert.equal(await text('#view'), '3.150 ms to 7.650 ms');
  await page.keyboard.press('0');
  const steps = [];
  for (let i = 0; i < 5; ++i) {
    await page.keyboard.press('n');
    steps.push(await text('#span'));
  }
  assert.deepEqual(steps.map(step => step.split(':')[0]),
      ['main', '$1 While', 'body', '$0 Add', '$0 Conv2D']);
  assert.match(steps[4], /600\.0 µs.*pool, thread 102$/);
  await page.keyboard.press('Enter');
  assert.equal(await text('#view'), '0 ns to 720.0 µs');
  await page.hover('canvas', {position: {x: 20, y: 70}});
  assert.match(await text('#span'), /^main: 1\.000 ms/);
});

check('keeps names as text, and says when spans are left out', scene, async () => {
  await page.selectOption('#subgraph', {index: 1});
  assert.match(await text('canvas p'), /7 spans left out/);
  assert.equal((await texts('#cards h3'))[1], `${MARKUP} (session 1)`);
  assert.equal(await text('#scopes td:first-child'), MARKUP);
  assert.equal(await page.locator('img').count(), 0);
});

check('follows the theme, and fits a phone', scene, async () => {
  const background = () => page.$eval('body', body => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.emulateMedia({colorScheme: 'dark'});
  assert.notEqual(await background(), light);
  await page.setViewportSize({width: 400, height: 800});
  assert.ok(await page.$eval('html', html => html.scrollWidth <= 400));
});

const frames = `${scene}-frames`;
const inView = selector => page.$eval(selector, cell => {
  const {left, right} = cell.getBoundingClientRect();
  const panel = cell.closest('.table').getBoundingClientRect();
  return left >= panel.left && right <= panel.right;
});

check('names late frames first, with their source, in one kind of unit', frames, async () => {
  await page.setViewportSize({width: 1280, height: 800});
  assert.match(await page.title(), /scene-frames$/);
  assert.match(await text('#findings p'), /^frame: 2 of 40 over 33 ms.*\$2 Conv \(stem\) of face/);
  assert.match(await text('#slow tbody tr:first-child td'),
      /^frame, late\|10\|42\.00 ms\|.*preempted: 30 ms \(median 0\)/);
  assert.doesNotMatch(await text('#slow td'), /\d us/);
});

check('draws lanes with overlap, the deadline and the clock, and the rates', frames, async () => {
  assert.deepEqual((await texts('#lanes .lane')).map(lane => lane.split(/[,:]| \(/)[0]),
      ['frame', 'bert', 'llama', 'face', 'wide', 'Clock of core 0']);
  assert.match(await text('#lanes .lane'), /600 to 1,800 MHz/);
  assert.equal(await page.locator('#lanes .limit').count(), 1);
  assert.equal(await page.locator('#lanes .peak').count(), 60);
  assert.match(await text('#interference td'), /0 face\|2 llama\|20\|4\.0\d\d ms\|20\|/);
  await page.hover('#roofline circle');
  assert.match(await text('#tip'), /stem.*3\.6\d GFLOP\/s, 25\.0 FLOPs per byte/s);
});

check('opens a slow run in the timeline, with its time off the core and a tooltip', frames, async () => {
  await page.selectOption('#subgraph', {index: 2});
  await page.click('#slow tbody tr:nth-child(2)');
  assert.equal(await page.inputValue('#subgraph'), 'frame');
  assert.match(await text('canvas p'), /Run 15: 37\.00 ms, the one chosen$/);
  assert.match(await text('#legend span'), /run or scope\|CONV_2D\|.*preempted/);
  await page.hover('canvas', {position: {x: 20, y: 90}});
  assert.match(await text('#tip'), /^\$2 Conv \(stem\): 4\.000 ms.*layer: stem.*CONV_2D.*\[1,64,64,24\]/s);
});

check('draws a trace of one run once', frames, async () => {
  await page.selectOption('#subgraph', {label: 'wide (session 3) / main'});
  assert.equal((await texts('canvas p')).length, 1);
});

check('keeps a name and its cost in view together', frames, async () => {
  for (const width of [1280, 390]) {
    await page.setViewportSize({width, height: 800});
    assert.match((await opNames())[0], /query\/MatMul$/);
    for (const column of [1, 2, 3]) {
      assert.ok(await inView(`#ops tbody td:nth-child(${column})`), `${column} at ${width}`);
    }
    assert.ok(await page.$eval('html', html => html.scrollWidth <= html.clientWidth));
  }
  await page.setViewportSize({width: 1280, height: 800});
});

check('finds a session by its number, and sums what it finds', frames, async () => {
  await page.fill('#search', 'session 2');
  assert.deepEqual(await opNames(), ['$0 MUL_MAT']);
  assert.match(await text('#op-count'), /^1 of 5,003 ops: 250\.0 ms of self time, 100\.0%/);
  await page.fill('#search', 'layer 11');
  assert.equal((await opNames()).length, 1);
  await page.fill('#search', '');
});

check('goes back to the top of a table that is sorted or searched', frames, async () => {
  const scroll = to => page.$eval('#ops .table', (panel, top) => {
    if (top) panel.scrollTop = top;
    return panel.scrollTop;
  }, to);
  assert.equal(await scroll(900), 900);
  await page.click('#ops th:has-text("Mean") button');
  assert.equal(await scroll(), 0);
  assert.equal(await scroll(900), 900);
  await page.fill('#search', 'add');
  assert.equal(await scroll(), 0);
});

check('never has more than a page of rows to lay out', frames, async () => {
  await page.click('#ops th:has-text("Op") button');
  await page.click('#ops .pager button:has-text("Next")');
  const names = await opNames();
  assert.deepEqual([names.length, names[0]], [100, '$100 Add']);
  assert.equal(await text('#ops .pager output'), '101 to 200 of 5,000');
});

check('shows what its controls say after Back', frames, async () => {
  await page.selectOption('#subgraph', {label: 'face (session 0) / main'});
  await page.fill('#search', 'stem');
  await page.goto('about:blank');
  await page.goBack();
  await page.evaluate(() => new Promise(resolve => setTimeout(resolve, 50)));
  assert.equal(await page.inputValue('#search'), 'stem');
  assert.deepEqual(await opNames(), ['$2 Conv']);
  assert.equal(await page.inputValue('#subgraph'), 'face (session 0) / main');
  assert.match(await text('#latency figcaption'), /slowest 34\.00 ms in run 10/);
});

check('ranks and searches the scopes of a trace without runs', `${scene}-scopes`, async () => {
  assert.match(await text('#ops tbody td'), /^inner\|3\.000 µs\|75\.0%\|.*outer\|1\.000 µs\|25\.0%/);
  await page.fill('#search', 'out');
  assert.equal(await text('#op-count'), '1 of 2 scopes: 1.000 µs of self time, 25.0% of all');
});

check('says when it is incomplete and empty', `${scene}-empty`, async () => {
  assert.match(await text('#warnings'), /Incomplete report.*No run, op or scope/);
  assert.equal(await page.locator('section:visible').count(), 0);
});

if (demo) {
  check('shows the demo', demo, async () => {
    assert.equal(await text('#status'), '4 sessions · 12 runs · 0 dropped events');
    assert.equal(await text('#op-count'), `${3 * 64 + 5} ops`);
    assert.match(await text('#memory figcaption'), /Tracked live bytespeak [\d.]+ MiB; last 0 B/);
    assert.match(await text('h2, h3'), /Subgraphs.*Memory by tag.*Counters/);
    for (const index of [1, 2, 3]) await page.selectOption('#subgraph', {index});
  });
}
