// A generated year of a million jobs on 500 nodes, as a sacct dump, under the Slurm model.
import { cliPath, drop, reach, run } from "../tests/browser/harness.js";
import { cpuTime, inChromium, report, scratchFile, watchFrames, workerMemory } from "./measure.js";

const [JOBS, YEAR, LOAD] = [1_000_000, 365 * 86400, 0.95];

const CONF = `SelectTypeParameters=CR_Core_Memory
PriorityWeightAge=1000
PriorityWeightFairshare=10000
NodeName=c[001-450] CPUs=64 RealMemory=256000
NodeName=g[01-50] CPUs=64 RealMemory=512000 Gres=gpu:a100:4
PartitionName=cpu Nodes=c[001-450]
PartitionName=gpu Nodes=g[01-50]
`;

/** Run times are scaled so that the CPU partition's cores and the GPUs are each offered `LOAD`. */
function dump() {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const pick = (values) => values[Math.floor(random() ** 2 * values.length)];
  const jobs = Array.from({ length: JOBS }, () => {
    const gpus = random() < 0.1 ? pick([1, 2, 4]) : 0;
    const cpus = gpus ? 8 * gpus : pick([1, 4, 8, 16, 32, 64, 128, 256]);
    return { gpus, cpus, length: 300 ** random(), user: Math.floor(random() ** 3 * 200) };
  });
  const work = (size) => jobs.reduce((sum, job) => sum + size(job) * job.length, 0) / (LOAD * YEAR);
  const scales = [(450 * 64) / work((job) => (job.gpus ? 0 : job.cpus)), 200 / work((job) => job.gpus)];
  const date = (seconds) => new Date((1735689600 + seconds) * 1000).toISOString().slice(0, 19);
  let clock = 0;
  const rows = jobs.map(({ gpus, cpus, length, user }, id) => {
    const submit = Math.floor((clock -= (Math.log(random()) * YEAR) / JOBS));
    const runtime = Math.ceil(length * scales[Math.sign(gpus)]);
    const [nodes, minutes] = [Math.ceil(cpus / 64), 60 * Math.ceil((runtime * (1 + 3 * random())) / 3600)];
    const tres = `cpu=${cpus},mem=${cpus * 2}G,node=${nodes}${gpus ? `,gres/gpu=${gpus}` : ""}`;
    const times = [submit, submit, submit + runtime].map(date);
    return [id + 1, `u${user}`, `a${user % 20}`, gpus ? "gpu" : "cpu", ...times, "COMPLETED", minutes, nodes, cpus, tres].join("|");
  });
  return `JobID|User|Account|Partition|Submit|Start|End|State|TimelimitRaw|NNodes|NCPUS|AllocTRES\n${rows.join("\n")}\n`;
}

export default async function slurm() {
  const files = [scratchFile("year.psv", dump), scratchFile("year.conf", () => CONF)];
  const native = cpuTime([cliPath, "run", ...files, "--json"], 1);
  report("command line, reading and audit included", native.seconds, "CPU s");
  report("simulated mean wait", JSON.parse(native.output).mean_wait_s, "s");
  await inChromium(async (page) => {
    const phases = {
      "drop to drawn": () => drop(page, ...files).then(() => reach(page, "ready")),
      "slurm to drawn": () => run(page, { policy: "slurm" }),
    };
    let total = 0;
    for (const [name, work] of Object.entries(phases)) {
      const { seconds, p95 } = await watchFrames(page, work);
      total += seconds;
      report(`Chromium, ${name}`, seconds, "s");
      report(`Chromium, ${name}: 95% of frames within`, p95, "ms");
    }
    report("Chromium / command line", total / native.seconds, "×");
    report("Chromium, the worker's peak memory", await workerMemory(page), "MB");
  });
}
