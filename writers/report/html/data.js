// What html_data.cc puts in the page. Times are nanoseconds, and sizes bytes.
'use strict';

/**
 * @typedef {string|number|null} Cell Null stands for unknown.
 * @typedef {'text'|'count'|'time'|'percent'|'rate'} CellType
 * @typedef {{columns: [heading: string, type: CellType][], rows: Cell[][]}} Table
 * @typedef {[firstX: number, lastX: number, maxX: number, min: number,
 *     max: number, last: number]} Bin
 * @typedef {[begin: number, duration: number, self: number, depth: number,
 *     name: number, track: number, type: number, details: number]} Span
 *     Begins count from the run's. The last four index the run's `texts`.
 * @typedef {[begin: number, duration: number, name: number, track: number,
 *     preempted: boolean]} Absence A time off the core.
 * @typedef {{number: number, cut: number, span: Span, inner: Span[],
 *     absences: Absence[], texts: string[]}} Run
 * @typedef {{place: string, isScope: boolean, deadline: number, count: number,
 *     p50: number, latency: Bin[], byBegin: Bin[], overlapped: Bin[], median: ?Run,
 *     slowest: ?Run, buckets: [low: number, high: number, count: number][]}} RunHistory
 *     Of a subgraph, or of a scope with a deadline. A deadline of 0 is none.
 * @typedef {{name: string, figures: Table, subgraphs: Table}} Session
 *     `figures` has one row.
 * @typedef {{place: string, number: number, duration: number, median: number,
 *     late: boolean, excess: string, evidence: string, picture: ?Run}} SlowRun
 * @typedef {{pid: number, name: string, rss: Bin[], live: Bin[],
 *     mhz: [core: number, Bin[]][]}} Process
 * @typedef {[row: number, flopsPerByte: number, gigaflops: number]} Work
 */

/**
 * @type {{source: string, final: boolean, dropped: number, faults: [string, number][],
 *     warmups: number, tooManySubgraphs: boolean, tooManyOpenRuns: boolean,
 *     approximateMemory: boolean, caveats: string[], findings: string[],
 *     deadlines: Table, interference: Table,
 *     breakdowns: {title: string, groups: Table[], gains: Table}[],
 *     processes: Process[], sessions: Session[], histories: RunHistory[],
 *     ops: {table: Table, searched: string[], work: Work[]}, slowRuns: SlowRun[],
 *     sections: {title: string, isPart: boolean, table: Table, text: string}[]}}
 *     `searched` has, for each op, the words that the search box looks in. Without
 *     sessions, `ops` has the scopes.
 */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
