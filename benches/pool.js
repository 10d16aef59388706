// A million tasks on a thousand workers that come and go, beside EASY on a million jobs.
import { cliPath } from "../tests/browser/harness.js";
import { cpuTime, peakMemory, repeatedLog, report } from "./measure.js";

export default async function pool() {
  const perJob = (command) => {
    const { seconds, output } = cpuTime([cliPath, "run", ...command, "--json"], 5);
    return (1e6 * seconds) / JSON.parse(output).jobs;
  };
  const easy = perJob([repeatedLog(35)]);
  report("easy on a million jobs", easy, "µs a job");
  for (const policy of ["work-queue", "taskvine"]) {
    const command = ["example:pool", "--policy", policy, "--set", "jobs=1000000", "--set", "size=1000"];
    const own = perJob(command);
    report(`${policy}: a million tasks on 1,000 changing workers`, own, "µs a task");
    report(`${policy} / easy`, own / easy, "×");
    report(`${policy}: peak memory`, peakMemory([cliPath, "run", ...command]), "MB");
  }
}
