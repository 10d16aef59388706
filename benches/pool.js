// A million tasks on a thousand workers that come and go, beside EASY on a million jobs.
import { easyOnAMillion, report, runCost, settings } from "./measure.js";

const perJob = ({ seconds, figures }) => (1e6 * seconds) / figures.jobs;

export default function pool() {
  const easy = perJob(easyOnAMillion());
  for (const policy of ["work-queue", "taskvine"]) {
    const own = runCost(["example:pool", "--policy", policy, ...settings({ jobs: 1_000_000, size: 1000 })], 3);
    report(`${policy}: a million tasks on 1,000 changing workers`, perJob(own), "µs a task");
    report(`${policy} / easy`, perJob(own) / easy, "×");
    report(`${policy}: peak memory`, own.megabytes, "MB");
  }
}
