// Moves the parts of the worker that scripts/parts.js names into files of their own. The argument is
// the folder with the worker, whose functions must still have their names.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DATA, OFTEN_ALIKE, PARTS, RECOGNISERS, partForAll } from "./parts.js";

/** Instructions. A shorter function is no larger than its stand-in, and may serve several parts under one's name. */
const [SHORT, SHORT_METHOD] = [24, 400];

const file = (suffix) => path.join(process.argv[2], `worker${suffix}`);
const binaryen = (tool, ...args) => execFileSync(tool, args, { encoding: "utf8", maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "inherit"] });
const describe = (pass) => binaryen("wasm-opt", "--quiet", pass, file("_bg.wasm"));

/** In the module's order. One is `indirect` if it can be called through a pointer. */
function functions() {
  const all = new Map();
  for (const [, name, size] of describe("--nm").matchAll(/^ +(\S+) : (\d+)$/gm)) {
    const unescaped = name.replace(/\\(\w\w)/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
    all.set(name, { path: unescaped.replace(/\[[0-9a-f]+\]/g, ""), size: Number(size), calls: [] });
  }
  for (const [, name, callee, style] of describe("--print-call-graph").matchAll(/^ +"(\S+)" (?:-> "(\S+)"|(\[.*))/gm)) {
    const own = all.get(name) ?? {};
    if (all.has(callee)) own.calls.push(all.get(callee));
    own.indirect ||= style?.includes("rounded");
    own.exported ||= style?.includes("gray");
  }
  return [...all.values()];
}

/** A direct call shows who needs a generic function. For an indirect one, only the types in its name do. */
function claim(own) {
  const before = own.indirect ? "(^|[^\\w:])" : "^[<&]*";
  const matches = (paths) => new RegExp(`${before}(schedarium::)?(${paths.join("|")})`).test(own.path);
  const isShort = own.size < (OFTEN_ALIKE.test(own.path) ? SHORT_METHOD : SHORT);
  return isShort ? undefined : Object.keys(PARTS).find((part) => matches(PARTS[part]));
}

function reached(roots, isFollowed) {
  const found = new Set(roots);
  for (const own of found) own.calls.filter(isFollowed).forEach((callee) => found.add(callee));
  return found;
}

/** Gives each function its `part`, unless it stays. */
function assign(all) {
  for (const own of all) own.claim = claim(own);
  const entries = all.filter((own) => own.exported || (own.indirect && !own.claim));
  const needed = reached(all.filter((own) => own.indirect && RECOGNISERS.test(own.path)), () => true);
  const staying = reached([...entries, ...needed], (own) => !own.claim);
  for (const part of Object.keys(PARTS)) {
    const claimed = all.filter((own) => own.claim === part && !staying.has(own));
    for (const own of reached(claimed, (callee) => !callee.claim && !staying.has(callee))) own.part = own.part ? partForAll(own.part, part) : part;
  }
}

/** Without their names, binaryen knows the functions by their positions. */
function split(all) {
  const parts = [...new Set(all.map((own) => own.part).filter(Boolean))];
  binaryen("wasm-opt", "--strip-debug", file("_bg.wasm"), "-o", file("_bg.wasm"));
  for (const part of parts) {
    writeFileSync(file(".list"), all.flatMap((own, position) => (own.part === part ? [position] : [])).join("\n"));
    binaryen("wasm-split", file("_bg.wasm"), "--split-funcs", `@${file(".list")}`, "--placeholder-namespace", part, "-o1", file("_bg.wasm"), "-o2", file(`_${part}.wasm`));
    all = all.filter((own) => own.part !== part);
  }
  rmSync(file(".list"), { force: true });
  return parts;
}

/** The section that scripts/data.js has set aside. */
function addData(part) {
  if (!existsSync(file(`_${part}.wasm`))) throw new Error(`the part ${part} has data, but no code`);
  appendFileSync(file(`_${part}.wasm`), readFileSync(file(`_${part}.data`)));
  rmSync(file(`_${part}.data`));
}

/** The script that wasm-bindgen wrote must offer a stand-in for each function that was moved. */
function connect(parts) {
  const [script, imports] = [readFileSync(file(".js"), "utf8"), '"./worker_bg.js": import0,'];
  if (!script.includes(imports)) throw new Error(`worker.js no longer has ${imports}`);
  const standIns = parts.map((part) => `${part}: standIns("worker_${part}.wasm", () => wasm),`);
  writeFileSync(file(".js"), script.replace(imports, [imports, ...standIns].join(" ")));
}

const all = functions();
assign(all);
connect(split(all));
Object.keys(DATA).forEach(addData);
