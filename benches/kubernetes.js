// A cluster at Kubernetes's stated limits: 5,000 nodes and 150,000 pods.
import { drop, reach } from "../tests/browser/harness.js";
import { cost, inChromium, report, runCost, scratchFile, seededRandom, watchFrames, workerMemory } from "./measure.js";

const [NODES, PODS, ZONE, GPU] = [5000, 150_000, "topology.kubernetes.io/zone", "nvidia.com/gpu"];

/** Three DaemonSets, and then ReplicaSets of 50 pods, some with a spread, anti-affinity or GPUs. */
function cluster() {
  const random = seededRandom();
  const nodes = Array.from({ length: NODES }, (_, at) => ({
    apiVersion: "v1", kind: "Node", metadata: { name: `n${at}`, labels: { [ZONE]: `z${at % 3}`, "kubernetes.io/hostname": `n${at}` } },
    spec: { taints: at % 5 ? [] : [{ key: GPU, effect: "NoSchedule" }] },
    status: { allocatable: { cpu: "64", memory: "256Gi", pods: "110", [GPU]: at % 5 ? "0" : "8" } },
  }));
  const pods = Array.from({ length: PODS }, (_, at) => {
    const [isDaemon, set] = [at < 3 * NODES, Math.floor(at / 50)];
    const labels = { app: `a${set}` };
    const spec = { priority: set % 3, containers: [{ resources: { requests: { cpu: `${250 * (1 + (set % 12))}m`, memory: `${1 + (set % 7)}Gi` } } }] };
    const required = (terms) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
    if (isDaemon) spec.affinity = { nodeAffinity: required({ nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [`n${at % NODES}`] }] }] }) };
    else if (set % 20 === 0) spec.containers[0].resources.limits = { [GPU]: "1" };
    else if (set % 10 === 1) spec.topologySpreadConstraints = [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule", labelSelector: { matchLabels: labels } }];
    else if (set % 10 === 2) spec.affinity = { podAntiAffinity: required([{ topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: labels } }]) };
    if (isDaemon || set % 20 === 0) spec.tolerations = [{ operator: "Exists" }];
    const creationTimestamp = new Date((1767225600 + at + Math.floor(random() * 10)) * 1000).toISOString();
    const ownerReferences = [{ kind: isDaemon ? "DaemonSet" : "ReplicaSet", name: `a${set}` }];
    return { apiVersion: "v1", kind: "Pod", metadata: { name: `p${at}`, namespace: `team${set % 40}`, labels, creationTimestamp, ownerReferences }, spec, status: { phase: "Pending" } };
  });
  return JSON.stringify({ apiVersion: "v1", items: [...nodes, ...pods], kind: "List" }, null, 4);
}

export default async function kubernetes() {
  const file = scratchFile("kubernetes.json", cluster);
  const [own, jq] = [runCost([file], 1), cost(["jq", "empty", file], 1)];
  report("pods that were placed", own.figures.started, "pods");
  report("150,000 pods read and placed", own.seconds, "CPU s");
  report("the same / jq parsing the file", own.seconds / jq.seconds, "×", { most: 10 });
  await inChromium(async (page) => {
    const { seconds } = await watchFrames(page, async () => {
      await drop(page, file);
      await reach(page, "ready");
    });
    report("in Chromium, drop to drawn", seconds, "s");
    report("in Chromium: WebAssembly memory", await workerMemory(page), "MB");
  });
}
