// What html_data.cc puts in the page. Times are nanoseconds, and sizes bytes.
'use strict';

/**
 * @typedef {string|number|null} Cell Null stands for unknown.
 * @typedef {'text'|'count'|'time'|'percent'|'rate'} CellType
 * @typedef {{columns: [heading: string, type: CellType][], rows: Cell[][]}} Table
 * @typedef {[firstX: number, lastX: number, maxX: number, min: number,
 *     max: number, last: number]} Bin
 * @typedef {[begin: number, duration: number, self: number, depth: number,
 *     name: number, track: number, type: number]} Span
 *     Begins count from the run's. The last three index the run's `texts`.
 * @typedef {{number: number, cut: number, span: Span, inner: Span[],
 *     texts: string[]}} Run
 * @typedef {{place: string, count: number, p50: number, latency: Bin[], median: Run,
 *     slowest: Run, buckets: [low: number, high: number, count: number][]}} RunHistory
 * @typedef {{name: string, figures: Table, subgraphs: Table,
 *     histories: RunHistory[]}} Session `figures` has one row.
 * @typedef {{place: string, number: number, duration: number, median: number,
 *     hasOps: boolean, excess: [string, number][], evidence: string}} SlowRun
 * @typedef {{pid: number, name: string, rss: Bin[],
 *     live: Bin[]}} Process
 */

/**
 * @type {{final: boolean, dropped: number, faults: [string, number][],
 *     warmups: number, tooManySubgraphs: boolean, tooManyOpenRuns: boolean,
 *     approximateMemory: boolean, caveats: string[], processes: Process[],
 *     sessions: Session[], ops: {table: Table, searched: string[]},
 *     scopes: Table, slowRuns: SlowRun[], coreTypes: Table, pageFaults: Table}}
 *     `searched` has, for each op, the words that the search box looks in.
 */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
