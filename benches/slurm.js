// The Slurm model on generated sacct dumps, with fair share and backfill.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { drop, reach, root, run } from "../tests/browser/harness.js";
import { data, easyOnAMillion, inChromium, report, runCost, scratchFile, seededRandom, watchFrames, workerMemory } from "./measure.js";

const DAY = 86400;
const SITES = {
  overloaded: { jobs: 200_000, days: 60, load: 1.03, cpuNodes: 0, gpuNodes: 1000, gpuJobs: 1, gpuCounts: [1, 2, 4, 8, 16, 32] },
  year: { jobs: 1_000_000, days: 365, load: 0.95, cpuNodes: 450, gpuNodes: 50, gpuJobs: 0.1, gpuCounts: [1, 2, 4] },
};

function conf({ cpuNodes, gpuNodes }) {
  const partition = (name, nodes, hardware) => (nodes ? `NodeName=${name}[1-${nodes}] CPUs=64 ${hardware}\nPartitionName=${name} Nodes=${name}[1-${nodes}]\n` : "");
  const priority = "SelectTypeParameters=CR_Core_Memory\nPriorityWeightAge=1000\nPriorityWeightFairshare=10000\n";
  return priority + partition("cpu", cpuNodes, "RealMemory=256000") + partition("gpu", gpuNodes, "RealMemory=512000 Gres=gpu:a100:4");
}

/** Run times are scaled so that the CPU partition's cores and the GPUs are each offered `load`. */
function dump({ jobs: count, days, load, cpuNodes, gpuNodes, gpuJobs, gpuCounts }) {
  const random = seededRandom();
  const pick = (values) => values[Math.floor(random() ** 2 * values.length)];
  const jobs = Array.from({ length: count }, () => {
    const gpus = random() < gpuJobs ? pick(gpuCounts) : 0;
    const cpus = gpus ? 8 * gpus : pick([1, 4, 8, 16, 32, 64, 128, 256]);
    return { gpus, cpus, length: 300 ** random(), user: Math.floor(random() ** 3 * 200) };
  });
  const work = (size) => jobs.reduce((sum, job) => sum + size(job) * job.length, 0) / (load * days * DAY);
  const scales = [(cpuNodes * 64) / work((job) => (job.gpus ? 0 : job.cpus)), (gpuNodes * 4) / work((job) => job.gpus)];
  const date = (seconds) => new Date((1735689600 + seconds) * 1000).toISOString().slice(0, 19);
  let clock = 0;
  const rows = jobs.map(({ gpus, cpus, length, user }, id) => {
    const submit = Math.floor((clock -= (Math.log(random()) * days * DAY) / count));
    const runtime = Math.ceil(length * scales[Math.sign(gpus)]);
    const [nodes, minutes] = [Math.ceil(gpus ? gpus / 4 : cpus / 64), 60 * Math.ceil((runtime * (1 + 3 * random())) / 3600)];
    const tres = `cpu=${cpus},mem=${cpus * 2}G,node=${nodes}${gpus ? `,gres/gpu=${gpus}` : ""}`;
    const times = [submit, submit, submit + runtime].map(date);
    return [id + 1, `u${user}`, `a${user % 20}`, gpus ? "gpu" : "cpu", ...times, "COMPLETED", minutes, nodes, cpus, tres].join("|");
  });
  return `JobID|User|Account|Partition|Submit|Start|End|State|TimelimitRaw|NNodes|NCPUS|AllocTRES\n${rows.join("\n")}\n`;
}

export const siteFiles = (name) => [scratchFile(`${name}.psv`, () => dump(SITES[name])), scratchFile(`${name}.conf`, () => conf(SITES[name]))];

const SHAPES = ["array", "userlimit", "pending", "unlimited", "users", "nodes", "parts", "site"];

/** A folder from the generator of deep queues that `DEEP_QUEUES` names. */
function deepQueue(shape, scale) {
  const folder = path.join(root, "target/bench", `${shape}-${scale}`);
  execFileSync("python3", [process.env.DEEP_QUEUES ?? data("../tools/deep_queue.py"), shape, `${scale}`, folder]);
  return folder;
}

export default async function slurm() {
  for (const shape of SHAPES) {
    // A short log would get more seeds than a long one, and that would flatter the ratio.
    const oneSeed = (scale, repeats) => runCost([deepQueue(shape, scale), "--ensemble", "1"], repeats).seconds;
    const [small, large] = [oneSeed(5, 3), oneSeed(50, 1)];
    report(`${shape}: ten times the size, in ${large.toFixed(1)} s`, large / small, "×", { most: 15 });
  }
  report("a site of 97,517 jobs / easy on a million jobs", runCost([deepQueue("site", 10)], 3).seconds / easyOnAMillion().seconds, "×", { most: 4 });

  const overloaded = runCost(siteFiles("overloaded"), 1);
  report("200,000 jobs on 1,000 GPU nodes", overloaded.seconds, "CPU s");
  report("its queue's mean depth", overloaded.figures.sum_wait_s / overloaded.figures.makespan_s, "jobs");
  report("slurm / easy on a million jobs", overloaded.seconds / easyOnAMillion().seconds, "×", { most: 20 });

  const files = siteFiles("year");
  const native = runCost(files, 1).seconds;
  report("a million jobs in a year on 500 nodes", native, "CPU s");
  report("the year / easy on a million jobs", native / easyOnAMillion().seconds, "×", { most: 15 });
  await inChromium(async (page) => {
    const { seconds, p95 } = await watchFrames(page, async () => {
      await drop(page, ...files);
      await reach(page, "ready");
      await run(page, { policy: "slurm" });
    });
    report("the year in Chromium, drop to drawn / command line", seconds / native, "×", { most: 2 });
    report("the year in Chromium: 95% of frames within", p95, "ms");
    report("the year in Chromium: WebAssembly memory", await workerMemory(page), "MB");
  });
}
