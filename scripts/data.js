// Sets aside the data that scripts/parts.js gives to a part of the worker, which Binaryen cannot do, and
// joins the rest into one segment. The argument is the folder with the worker, which must still have its names.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DATA } from "./parts.js";

// Numbers from the binary format of WebAssembly.
const HEADER_BYTES = 8;
const [CUSTOM_SECTION, DATA_SECTION, DATA_COUNT_SECTION, DATA_NAMES] = [0, 11, 12, 9];
const [ACTIVE, I32_CONST, END] = [0x00, 0x41, 0x0b];

const file = (suffix) => path.join(process.argv[2], `worker${suffix}`);

function reader(bytes) {
  let at = 0;
  const number = () => (bytes[at] & 0x7f) + (bytes[at++] & 0x80 ? 0x80 * number() : 0);
  const block = (length = number()) => bytes.subarray(at, (at += length));
  const list = (item) => Array.from({ length: number() }, item);
  const sections = () => (at < bytes.length ? [{ id: number(), body: block() }, ...sections()] : []);
  return { number, block, list, sections };
}

/** LEB128. The last byte stays below 0x40, so that it reads the same as a signed number. */
const number = (value) => (value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...number(value >>> 7)]);
const block = (bytes) => Buffer.concat([Buffer.from(number(bytes.length)), bytes]);
const section = ({ id, body }) => Buffer.concat([Buffer.of(id), block(body)]);

function readSegments(body) {
  const data = reader(body);
  return data.list(() => {
    const [mode, instruction, address, end] = [data.number(), data.number(), data.number(), data.number()];
    if (mode !== ACTIVE || instruction !== I32_CONST || end !== END) throw new Error("a segment of data has no fixed address");
    return { address, bytes: data.block() };
  });
}

function writeSegments(segments) {
  const parts = segments.flatMap(({ address, bytes }) => [Buffer.of(ACTIVE, I32_CONST, ...number(address), END), block(bytes)]);
  return Buffer.concat([Buffer.from(number(segments.length)), ...parts]);
}

function joined(segments) {
  const address = segments.reduce((first, own) => Math.min(first, own.address), Infinity);
  const bytes = Buffer.alloc(segments.reduce((end, own) => Math.max(end, own.address + own.bytes.length), 0) - address);
  for (const own of segments) own.bytes.copy(bytes, own.address - address);
  return { address, bytes };
}

/** Takes the segments' names out of the module's, and gives them by position. */
function takeNames(sections) {
  const own = sections.find(({ id, body }) => id === CUSTOM_SECTION && reader(body).block().toString() === "name");
  const all = reader(own.body);
  const [title, kinds] = [all.block(), all.sections()];
  own.body = Buffer.concat([block(title), ...kinds.filter(({ id }) => id !== DATA_NAMES).map(section)]);
  const names = reader(kinds.find(({ id }) => id === DATA_NAMES).body);
  return new Map(names.list(() => [names.number(), names.block().toString()]));
}

const worker = readFileSync(file("_bg.wasm"));
const sections = reader(worker.subarray(HEADER_BYTES)).sections().filter(({ id }) => id !== DATA_COUNT_SECTION);
const [data, names] = [sections.find(({ id }) => id === DATA_SECTION), takeNames(sections)];
const partOf = (position) => Object.keys(DATA).find((part) => DATA[part].test(names.get(position)));
const segments = readSegments(data.body);
const of = (part) => segments.filter((_, position) => partOf(position) === part);
for (const part of Object.keys(DATA)) writeFileSync(file(`_${part}.data`), section({ id: DATA_SECTION, body: writeSegments(of(part)) }));
data.body = writeSegments([joined(of(undefined))]);
writeFileSync(file("_bg.wasm"), Buffer.concat([worker.subarray(0, HEADER_BYTES), ...sections.map(section)]));
