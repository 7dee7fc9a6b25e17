// What html_data.cc puts in the page. Times are nanoseconds, and sizes bytes.
'use strict';

/**
 * @typedef {{count: number, mean: number, p50: number, p90: number,
 *     p99: number, max: number, total: number}} Times
 * @typedef {[firstX: number, lastX: number, maxX: number, min: number,
 *     max: number, last: number]} Bin
 * @typedef {[begin: number, duration: number, self: number, depth: number,
 *     name: number, track: number, type: number]} Span
 *     Begins count from the run's. The last three index the run's `texts`.
 * @typedef {{number: number, cut: number, span: Span, inner: Span[],
 *     texts: string[]}} Run
 * @typedef {{times: Times, latency: Bin[], median: Run, slowest: Run,
 *     buckets: [low: number, high: number, count: number][]}} RunHistory
 * @typedef {{name: string, type: string, backend: string, times: Times,
 *     layer: string, shortLayer: string, inputs: string, outputs: string,
 *     dataType: string, flops: ?number, gflops: ?number, self: number, share: ?number}} Op
 * @typedef {{id: number, name: string, itemsPerSecond: ?number, ops: Op[],
 *     history: ?RunHistory}} Subgraph
 * @typedef {{name: string, pid: number, times: Times, share: ?number,
 *     subgraphs: Subgraph[]}} Session
 * @typedef {{subgraph: number, number: number, duration: number, median: number,
 *     excess: [string, number][], evidence: string}} SlowRun
 * @typedef {{pid: number, name: string, rss: Bin[],
 *     live: Bin[]}} Process
 */

/**
 * @type {{final: boolean, dropped: number, faults: [string, number][],
 *     warmups: number, tooManySubgraphs: boolean, tooManyOpenRuns: boolean,
 *     approximateMemory: boolean, caveats: string[], processes: Process[],
 *     sessions: Session[],
 *     scopes: {name: string, times: Times, self: number}[], slowRuns: SlowRun[],
 *     coreTypes: {subgraph: number, name: string, times: Times}[]}}
 */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');
