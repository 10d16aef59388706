// `make bench` runs them all; `make bench ONLY=batch` runs one.
import os from "node:os";

const ALL = ["batch", "packing", "pods", "kubernetes", "slurm", "usage", "forecast", "workflow", "pool", "scaling", "hard", "page", "explain", "download"];

console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : ALL) {
  console.log(name);
  await (await import(`./${name}.js`)).default();
}
