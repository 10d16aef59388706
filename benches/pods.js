// A million timed pods on ten times the nodes.
import { report, runCost, settings } from "./measure.js";

export default function pods() {
  for (const policy of ["kube", "foresight"]) {
    const [small, large] = [1000, 10_000].map((size) => runCost(["example:gpus", "--policy", policy, ...settings({ jobs: 1_000_000, size })], 1).seconds);
    report(`${policy}: a million pods on 1,000 nodes`, small, "CPU s");
    report(`${policy}: on 10,000 nodes / on 1,000`, large / small, "×", { most: 3 });
  }
}
