// Inputs that break naive simulators, and how soon the worker hears Cancel in each.
import { drop, reach } from "../tests/browser/harness.js";
import { inChromium, report, runCost, scratchFile, seededRandom } from "./measure.js";

/** `submit` and `width` are given the job's number and a random source. */
function log(name, processors, jobs, submit, width) {
  return scratchFile(`${name}.swf`, () => {
    const random = seededRandom();
    const rows = Array.from({ length: jobs }, (_, job) => {
      const [runtime, held] = [Math.ceil(60 * 300 ** random()), Math.round(width(random))];
      return `${job + 1} ${Math.floor(submit(job))} -1 ${runtime} ${held} -1 -1 ${held} ${Math.ceil(runtime * (1 + 3 * random()))} -1 1 ${job % 50} 1 -1 -1 -1 -1 -1\n`;
    });
    return `; MaxProcs: ${processors}\n${rows.join("")}`;
  });
}

const CASES = {
  "a queue that grows to 100,000": () => log("overload", 1024, 300_000, (job) => 30 * job, (random) => 256 ** random()),
  "100,000 jobs in one second": () => log("burst", 1024, 100_000, () => 0, (random) => 256 ** random()),
  "100,000 wide jobs on 90,000 processors": () => log("wide", 90_000, 100_000, (job) => 330 * job, (random) => 1000 * 32 ** random()),
};

/** The longest that the worker leaves its inbox unread in a run's first seconds. */
const longestDeafness = (file, policy) => inChromium(async (page) => {
  await drop(page, file);
  await reach(page, "ready");
  await page.evaluate((policy) => void window.schedarium.run({ policy }).catch(() => {}), policy);
  return page.workers()[0].evaluate(async () => {
    let longest = 0;
    for (const began = performance.now(); performance.now() - began < 4000; ) {
      const asked = performance.now();
      await new Promise((resolve) => setTimeout(resolve));
      longest = Math.max(longest, performance.now() - asked);
    }
    return longest;
  });
});

/** Jobs of six sizes that all arrive at once, for 32 nodes. */
function burstOnNodes(jobs) {
  const dump = scratchFile(`burst-${jobs}.psv`, () => {
    const random = seededRandom();
    const rows = Array.from({ length: jobs }, (_, job) => {
      const [runtime, cpus] = [Math.ceil(60 * 300 ** random()), [1, 4, 8, 32, 64, 128][Math.floor(6 * random())]];
      return `${job + 1}|p|2025-01-01T00:00:00|2025-01-01T00:00:00|${runtime}|COMPLETED|${Math.ceil((runtime * (1 + 3 * random())) / 60)}|${Math.ceil(cpus / 32)}|${cpus}\n`;
    });
    return `JobID|Partition|Submit|Start|ElapsedRaw|State|TimelimitRaw|NNodes|NCPUS\n${rows.join("")}`;
  });
  return [dump, scratchFile("burst.conf", () => "SelectType=select/cons_tres\nNodeName=n[1-32] CPUs=32\nPartitionName=p Nodes=ALL\n")];
}

export default async function hard() {
  for (const policy of ["fcfs", "easy", "sjbf"]) {
    const [small, large] = [10_000, 100_000].map((jobs) => runCost([...burstOnNodes(jobs), "--policy", policy], 3).seconds);
    report(`100,000 jobs at once on nodes, in ${large.toFixed(1)} s / 10,000: ${policy}`, large / small, "×", { most: 15 });
  }
  for (const [name, make] of Object.entries(CASES)) {
    for (const policy of ["fcfs", "easy", "sjbf", "conservative"]) report(`${name}: ${policy}`, runCost([make(), "--policy", policy], 1).seconds, "CPU s");
    for (const policy of ["easy", "conservative"]) report(`${name}: ${policy} hears Cancel within`, await longestDeafness(make(), policy), "ms");
  }
}
