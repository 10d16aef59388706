// Grouping a million jobs of a Slurm log with measured use, beside reading them.
import assert from "node:assert";
import { cliPath } from "../tests/browser/harness.js";
import { cost, median, repeatedLog, report, scratchFile, seededRandom } from "./measure.js";

const JOBS = 1_000_000;
const EPOCH = 1_735_689_600;
const date = (seconds) => new Date((EPOCH + seconds) * 1000).toISOString().slice(0, 19);

/** A year of 1,000 users in 50 accounts. */
function dump() {
  const random = seededRandom();
  const below = (bound) => Math.floor(random() * bound);
  const row = (job) => {
    const [user, submit, minutes] = [below(1000), 31 * job, 1 + below(240)];
    const start = submit + below(7200);
    const times = [submit, start, start + 60 * minutes].map(date).join("|");
    return `${job + 1}|u${user}|a${user % 50}|p|${times}|COMPLETED|300|cpu=4,mem=8G,node=1|c${job % 500}|${minutes}:00|mem=${1 + below(8000)}M\n`;
  };
  const part = (_, thousand) => Array.from({ length: 1000 }, (_, job) => row(1000 * thousand + job)).join("");
  return ["JobID|User|Account|Partition|Submit|Start|End|State|TimelimitRaw|AllocTRES|NodeList|TotalCPU|TRESUsageInTot\n", ...Array.from({ length: JOBS / 1000 }, part)];
}

export default function usage() {
  const logs = [["sacct", scratchFile("usage.psv", dump), "account,month"], ["SWF", repeatedLog(35), "user,month"]];
  for (const [format, log, keys] of logs) {
    const command = (...options) => cost([cliPath, "usage", log, "--json", ...options], 1);
    // No job passes this filter, so the log is read and nothing is grouped.
    const turn = () => ({ reading: command("--where", "submit_s < 0").seconds, ...command("--by", keys) });
    const turns = Array.from({ length: 5 }, turn);
    assert(JSON.parse(turns[0].output).total.jobs > 0.99 * JOBS, "jobs were left out");
    report(`${format}: reading a million jobs, and a filter that keeps none`, median(turns.map((turn) => turn.reading)), "CPU s");
    report(`${format}: reading them, and grouping by ${keys}`, median(turns.map((turn) => turn.seconds)), "CPU s");
    report(`${format}: grouping / reading`, median(turns.map((turn) => turn.seconds / turn.reading - 1)), "×", { most: 1 });
  }
}
