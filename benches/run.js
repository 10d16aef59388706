// `make bench` runs them all; `make bench ONLY=batch` runs one.
import os from "node:os";
import batch from "./batch.js";
import explain from "./explain.js";
import packing from "./packing.js";
import pool from "./pool.js";
import slurm from "./slurm.js";
import workflow from "./workflow.js";

const benchmarks = { batch, packing, slurm, workflow, pool, explain };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);

console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}`);
for (const name of chosen) {
  console.log(name);
  await benchmarks[name]();
}
