// Loads a trace in Perfetto's trace processor, and prints the first column of
// what a query selects, which must be text, as lines.
//
//   node perfetto_query.mjs FOLDER TRACE SQL
//
// FOLDER holds the WebAssembly engine of Perfetto's web interface. That runs as
// a web worker, and speaks the protocol of trace_processor.proto.

import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';

const [folder, traceFile, sql] = process.argv.slice(2);

// Field numbers, and values of the field METHOD.
const STREAM = {CALL: 1};
const CALL = {SEQUENCE: 1, METHOD: 2, DATA: 101, QUERY: 103, LOADED: 201, ANSWER: 203};
const METHOD = {APPEND: 1, FINISH: 2, QUERY: 3};
const ANSWER = {ERROR: 2, BATCH: 3};
const BATCH = {TEXTS: 5};

function varint(number) {
  const rest = number >>> 7;
  return rest === 0 ? [number] : [(number & 0x7f) | 0x80, ...varint(rest)];
}

/** A protobuf field of a number or of bytes. */
function field(number, value) {
  if (typeof value === 'number') return Buffer.from([...varint(number << 3), ...varint(value)]);
  return Buffer.concat([Buffer.from([...varint(number << 3 | 2), ...varint(value.length)]), value]);
}

/** The bytes of each field `number` in `messages`. */
function select(messages, number) {
  const found = [];
  for (const message of messages) {
    let at = 0;
    const take = () => {
      let value = 0;
      for (let weight = 1; ; weight *= 128) {
        value += (message[at] & 0x7f) * weight;
        if (message[at++] < 0x80) return value;
      }
    };
    while (at < message.length) {
      const key = take();
      const size = take();
      if ((key & 7) !== 2) continue;
      if (key >> 3 === number) found.push(message.subarray(at, at + size));
      at += size;
    }
  }
  return found;
}

function failOn(errors) {
  const text = Buffer.concat(errors).toString();
  if (text) throw new Error(text);
}

/** Starts the worker's script, and returns the object that it talks through. */
async function startEngine() {
  const read = (name) => fs.readFileSync(path.join(folder, name));
  Object.assign(globalThis, {
    self: globalThis,
    location: {href: ''},
    importScripts() {},
    XMLHttpRequest: class {
      response = read('trace_processor.wasm');
      open() {}
      send() {}
    },
  });
  const made = 'new wasm_bridge_1.WasmBridge()';
  vm.runInThisContext(read('engine_bundle.js').toString().replace(made, `(self.bridge = ${made})`));
  await globalThis.bridge.whenInitialized;
  return globalThis.bridge;
}

const replies = [];
const port = {postMessage: (bytes) => replies.push(Buffer.from(bytes))};
(await startEngine()).initialize(port);

let sequence = 0;
function call(method, ...fields) {
  const request = [field(CALL.SEQUENCE, sequence++), field(CALL.METHOD, method), ...fields];
  port.onmessage({data: field(STREAM.CALL, Buffer.concat(request))});
  return select([Buffer.concat(replies.splice(0))], STREAM.CALL);
}

const trace = fs.readFileSync(traceFile);
const PIECE = 1 << 20;
for (let at = 0; at < trace.length; at += PIECE) {
  const reply = call(METHOD.APPEND, field(CALL.DATA, trace.subarray(at, at + PIECE)));
  failOn(select(select(reply, CALL.LOADED), ANSWER.ERROR));
}
call(METHOD.FINISH);
const answers = select(call(METHOD.QUERY, field(CALL.QUERY, field(1, Buffer.from(sql)))), CALL.ANSWER);
failOn(select(answers, ANSWER.ERROR));
const texts = select(select(answers, ANSWER.BATCH), BATCH.TEXTS);
process.stdout.write(Buffer.concat(texts).toString().replaceAll('\0', '\n'));
