// A forecast of a deep queue, against one replay of its history.
import { cliPath } from "../tests/browser/harness.js";
import { cost, report, runCost, scratchFile, seededRandom } from "./measure.js";

const [DAY, NODES, CORES, DAYS, WAITING] = [86400, 200, 64, 14, 5000];
const NOW = DAYS * DAY;
const CONF = `SelectTypeParameters=CR_Core_Memory\nPriorityWeightAge=1000\nPriorityWeightFairshare=10000
NodeName=n[1-${NODES}] CPUs=${CORES} RealMemory=256000\nPartitionName=cpu Nodes=n[1-${NODES}] Default=YES\n`;

/** Two weeks at 90% load, in which each job starts on the first node with room, and a queue from the last day. */
function dump() {
  const random = seededRandom();
  const job = () => {
    const [cpus, runtime] = [[1, 4, 8, 16, 32, 64][Math.floor(random() * 6)], Math.ceil(300 * 100 ** random())];
    return { cpus, runtime, hours: Math.ceil((runtime * (1 + 3 * random())) / 3600), user: Math.floor(random() ** 3 * 200) };
  };
  const nodes = Array.from({ length: NODES }, () => []);
  const jobs = [];
  for (let clock = 0; clock < NOW; ) {
    const next = { ...job(), submit: Math.floor(clock) };
    const fits = (tenants) => tenants.reduce((sum, other) => sum + (other.submit + other.runtime > clock ? other.cpus : 0), next.cpus) <= CORES;
    const node = nodes.findIndex(fits);
    if (node >= 0) nodes[node] = [...nodes[node].filter((other) => other.submit + other.runtime > clock), next];
    if (node >= 0) jobs.push({ ...next, node });
    clock += (next.cpus * next.runtime) / (0.9 * NODES * CORES);
  }
  for (let count = 1; count <= WAITING; count += 1) jobs.push({ ...job(), submit: Math.floor(NOW - DAY + (count * DAY) / WAITING) });
  const date = (seconds) => new Date((1735689600 + seconds) * 1000).toISOString().slice(0, 19);
  const rows = jobs.toSorted((a, b) => a.submit - b.submit).map(({ cpus, runtime, hours, user, submit, node }, id) => {
    const course = node === undefined ? ["Unknown", "Unknown", "PENDING", "None assigned"]
      : [date(submit), ...(submit + runtime > NOW ? ["Unknown", "RUNNING"] : [date(submit + runtime), "COMPLETED"]), `n${node + 1}`];
    return [id + 1, `u${user}`, `a${user % 20}`, "cpu", date(submit), ...course, 60 * hours, `cpu=${cpus},mem=${2 * cpus}G,node=1`].join("|");
  });
  return `JobID|User|Account|Partition|Submit|Start|End|State|NodeList|TimelimitRaw|ReqTRES\n${rows.join("\n")}\n`;
}

export const queueFiles = () => [scratchFile("queue.psv", dump), scratchFile("queue.conf", () => CONF)];

export default function forecast() {
  const replay = runCost([...queueFiles(), "--ensemble", "1"], 3);
  const foreseen = cost([cliPath, "forecast", ...queueFiles(), "--json"], 3);
  const { waiting, futures } = JSON.parse(foreseen.output);
  report(`one replay of ${replay.figures.jobs} jobs`, replay.seconds, "CPU s");
  report(`a forecast of ${waiting} waiting jobs, in ${futures} futures`, foreseen.seconds, "CPU s");
  report("forecast / replay", foreseen.seconds / replay.seconds, "×", { most: 20 });
}
