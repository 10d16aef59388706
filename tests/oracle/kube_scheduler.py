#!/usr/bin/env python3
"""Records what a real kube-scheduler does with seeded random clusters and pods.

It starts etcd, an API server and the scheduler on this machine's loopback address, with no kubelet,
and submits the pods one at a time. Each line of the output is one cluster: its objects, and for each
pod the node that it got and the pods that it evicted, or else the scheduler's message.

    micromamba create -p k8s -c conda-forge kubernetes-server etcd
    python3 tests/oracle/kube_scheduler.py k8s/bin tests/data/kube-scheduler.jsonl.gz
"""

import argparse
import gzip
import http.client
import json
import random
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

Object = dict[str, Any]
PATIENCE_SECONDS = 20
TOKEN = "oracle"
GPU, RDMA = "nvidia.com/gpu", "example.com/rdma"
ZONE, HOST, RACK = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "rack"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
PRIORITIES = {"low": -5, "high": 100, "top": 1000, "polite": 500}
APPS = ["web", "db", "train", "cache"]


def node(rng: random.Random, number: int) -> Object:
    name, gpus = f"n{number:02}", rng.choice([0, 0, 4, 8])
    labels = {HOST: name, "generation": str(rng.randint(1, 4))}
    labels |= {key: rng.choice(values) for key, values in [(ZONE, "abc"), (RACK, "12345")] if rng.random() < 0.9}
    offers = {"cpu": f"{rng.choice([7910, 15890, 31750, 63770])}m", "memory": f"{rng.choice([30, 61, 125]) * 1024 * 1024 + 512}Ki"}
    offers |= {"pods": str(rng.choice([6, 12, 110])), "ephemeral-storage": "100Gi"}
    taints = []
    if gpus:
        labels["nvidia.com/gpu.product"] = rng.choice(["A100", "H100"])
        offers |= {GPU: str(gpus), RDMA: str(rng.choice([0, 2]))}
    for chance, key, value, effect in [
        (0.6 if gpus else 0, GPU, "present", "NoSchedule"),
        (0.1, "team", rng.choice("xy"), "NoExecute"),
        (0.2, "spot", "", "PreferNoSchedule"),
        (0.1, "old", "", "PreferNoSchedule"),
    ]:
        if rng.random() < chance:
            taints.append({"key": key, "value": value, "effect": effect})
    spec = {"taints": taints, "unschedulable": rng.random() < 0.08}
    status = {"allocatable": offers, "capacity": offers}
    return {"kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": spec, "status": status}


def container(rng: random.Random, name: str) -> Object:
    options = {"cpu": ["0", "100m", "500m", "1", "2", "4"], "memory": ["128Mi", "1G", "2Gi", "8Gi", "129e6"]}
    requests = {key: rng.choice(values) for key, values in options.items() if rng.random() < 0.85}
    return {"name": name, "image": "none", "resources": {"requests": requests}}


def node_term(rng: random.Random) -> Object:
    tests = [
        {"key": ZONE, "operator": "In", "values": rng.sample("abc", 2)},
        {"key": RACK, "operator": "NotIn", "values": rng.sample("12345", 2)},
        {"key": "nvidia.com/gpu.product", "operator": rng.choice(["Exists", "DoesNotExist"])},
        {"key": "generation", "operator": rng.choice(["Gt", "Lt"]), "values": [str(rng.randint(2, 3))]},
        {"key": HOST, "operator": "NotIn", "values": ["n00", "n01"]},
    ]
    if rng.random() < 0.15:
        test = {"key": "metadata.name", "operator": rng.choice(["In", "NotIn"]), "values": [f"n{rng.randint(0, 9):02}"]}
        return {"matchFields": [test]}
    return {"matchExpressions": rng.sample(tests, rng.randint(1, 2))}


def pod_term(rng: random.Random, keys: list[str]) -> Object:
    term = {"labelSelector": {"matchLabels": {"app": rng.choice(APPS)}}, "topologyKey": rng.choice(keys)}
    return term | rng.choice([{}, {}, {"namespaces": ["one", "two"]}, {"namespaceSelector": {}}])


def spread(rng: random.Random, app: str, key: str) -> Object:
    rule = {"maxSkew": rng.randint(1, 3), "topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}
    rule["whenUnsatisfiable"] = rng.choice(["DoNotSchedule", "ScheduleAnyway"])
    extras: list[Object] = [{}, {}, {"nodeTaintsPolicy": "Honor"}, {"nodeAffinityPolicy": "Ignore"}]
    if rule["whenUnsatisfiable"] == "DoNotSchedule":
        extras.append({"minDomains": 4})
    return rule | rng.choice(extras)


def pod(rng: random.Random, number: int) -> Object:
    def sometimes(chance: float) -> bool:
        return rng.random() < chance

    def weighted(key: str, term: Object) -> list[Object]:
        return [{"weight": rng.randint(1, 100), key: term}]

    app, first = rng.choice(APPS), container(rng, "main")
    spec: Object = {"containers": [first] + [container(rng, "more") for _ in range(sometimes(0.3))]}
    spec |= {"tolerations": [], "affinity": {}, "terminationGracePeriodSeconds": 0, "automountServiceAccountToken": False}
    if sometimes(0.25):
        spec["initContainers"] = [container(rng, f"init{n}") | rng.choice([{}, {"restartPolicy": "Always"}]) for n in range(2)]
    if sometimes(0.3):
        first["resources"]["limits"] = {GPU: str(rng.choice([1, 1, 2, 4]))} | ({RDMA: "1"} if sometimes(0.2) else {})
    if sometimes(0.1):
        first["resources"]["requests"]["ephemeral-storage"] = "40Gi"
    if sometimes(0.06):
        first["ports"] = [{"containerPort": 80, "hostPort": rng.choice([80, 443])}]
    if sometimes(0.1):
        spec["runtimeClassName"] = "sandbox"
    for chance, toleration in [
        (0.9 if "limits" in first["resources"] else 0.1, {"key": GPU, "operator": "Exists"}),
        (0.3, {"key": "team", "value": "x"}),
        (0.2, {"key": "spot", "operator": "Exists", "effect": rng.choice(["PreferNoSchedule", "NoSchedule"])}),
        (0.04, {"operator": "Exists"}),
    ]:
        spec["tolerations"] += [toleration] * sometimes(chance)
    if sometimes(0.12):
        spec["nodeSelector"] = rng.choice([{ZONE: "a"}, {"nvidia.com/gpu.product": "H100"}, {HOST: "n03"}])
    for chance, kind, key, value in [
        (0.25, "nodeAffinity", REQUIRED, {"nodeSelectorTerms": [node_term(rng) for _ in range(rng.randint(1, 2))]}),
        (0.25, "nodeAffinity", PREFERRED, weighted("preference", node_term(rng)) + weighted("preference", node_term(rng))),
        (0.07, "podAffinity", REQUIRED, [pod_term(rng, [ZONE, HOST, RACK])]),
        (0.07, "podAntiAffinity", REQUIRED, [pod_term(rng, [HOST, HOST, RACK])]),
        (0.08, "podAffinity", PREFERRED, weighted("podAffinityTerm", pod_term(rng, [ZONE, HOST]))),
        (0.08, "podAntiAffinity", PREFERRED, weighted("podAffinityTerm", pod_term(rng, [ZONE, HOST]))),
    ]:
        if sometimes(chance):
            spec["affinity"].setdefault(kind, {})[key] = value
    if sometimes(0.25):
        spec["topologySpreadConstraints"] = [spread(rng, app, key) for key in rng.sample([ZONE, HOST, RACK], rng.randint(1, 2))]
    if sometimes(0.4):
        spec["priorityClassName"] = rng.choice(list(PRIORITIES))
    metadata: Object = {"name": f"p{number:03}", "namespace": rng.choice(["one", "two"]), "labels": {"app": app}}
    if sometimes(0.2):
        metadata["labels"]["set"] = app
        metadata["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": True}]
    return {"kind": "Pod", "metadata": metadata, "spec": spec}


def profile(rng: random.Random, seed: int) -> Object:
    weights = [{"name": name, "weight": rng.randint(1, 5)} for name in ["cpu", "memory", GPU, RDMA]]
    strategy: Object = {"type": ["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"][seed % 3], "resources": weights}
    if seed % 3 == 2:
        points = [{"utilization": x, "score": y} for x, y in [(0, 0), (70, 10), (100, 4)]]
        strategy["requestedToCapacityRatio"] = {"shape": points}
    balanced = [{"name": name, "weight": 1} for name in ["cpu", "memory", GPU][: rng.randint(2, 3)]]
    enabled = [{"name": name, "weight": rng.randint(1, 6)} for name in ["NodeResourcesFit", "PodTopologySpread"]]
    own = {
        "plugins": {"score": {"enabled": enabled, "disabled": [{"name": "TaintToleration"}] * (seed % 2)}},
        "pluginConfig": [
            {"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}},
            {"name": "NodeResourcesBalancedAllocation", "args": {"resources": balanced}},
        ],
    }
    whole = {"schedulerName": "default-scheduler"} | (own if seed % 4 else {})
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": [whole]}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Server:
    def __init__(self, programs: Path, home: Path) -> None:
        self.programs, self.home, self.port = programs, home, free_port()
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        subprocess.run(["openssl", "genrsa", "-out", home / "key", "2048"], check=True, capture_output=True)
        (home / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
        self.daemons = [
            self.start("etcd", f"--data-dir={home}/etcd", f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
                       f"--listen-peer-urls={peer}", "--unsafe-no-fsync"),
            self.start("kube-apiserver", f"--etcd-servers={client}", "--bind-address=127.0.0.1", f"--secure-port={self.port}",
                       "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--cert-dir={home}/certs",
                       f"--token-auth-file={home}/tokens", "--service-account-issuer=oracle", f"--service-account-key-file={home}/key",
                       f"--service-account-signing-key-file={home}/key", "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"),
        ]
        self.connection: http.client.HTTPSConnection | None = None

    def start(self, name: str, *options: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([self.programs / name, *options], stdout=subprocess.DEVNULL, stderr=(self.home / f"{name}.log").open("w"))

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        if self.connection is None:
            trust = ssl.create_default_context(cafile=self.home / "certs/apiserver.crt")
            self.connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
        self.connection.request(method, path, json.dumps(body) if body else None, {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"})
        response = self.connection.getresponse()
        text = response.read().decode()
        if response.status >= 300:
            raise OSError(f"{method} {path}: {text}")
        return dict(json.loads(text))

    def set_up(self) -> None:
        for _ in range(240):
            try:
                self.call("GET", "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical")
                break
            except OSError:
                self.connection = None
                time.sleep(0.5)
        for name, value in PRIORITIES.items():
            policy = "Never" if name == "polite" else "PreemptLowerPriority"
            self.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": name}, "value": value, "preemptionPolicy": policy})
        overhead = {"podFixed": {"cpu": "250m", "memory": "120Mi"}}
        self.call("POST", "/apis/node.k8s.io/v1/runtimeclasses", {"metadata": {"name": "sandbox"}, "handler": "none", "overhead": overhead})
        for namespace in ["one", "two"]:
            self.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
            for app in APPS:
                template = {"metadata": {"labels": {"set": app}}, "spec": {"containers": [{"name": "main", "image": "none"}]}}
                spec = {"selector": {"matchLabels": {"set": app}}, "template": template}
                self.call("POST", f"/apis/apps/v1/namespaces/{namespace}/replicasets", {"metadata": {"name": app}, "spec": spec})

    def scheduler(self, configuration: Object) -> subprocess.Popen[bytes]:
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": f"{self.home}/certs/apiserver.crt"}
        access = {"clusters": [{"name": "c", "cluster": cluster}], "users": [{"name": "u", "user": {"token": TOKEN}}],
                  "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}], "current-context": "x"}
        (self.home / "access").write_text(json.dumps(access))
        plumbing = {"leaderElection": {"leaderElect": False}, "clientConnection": {"kubeconfig": f"{self.home}/access", "qps": 1000, "burst": 1000}}
        (self.home / "profile").write_text(json.dumps(configuration | plumbing))
        # With evictions in the background, a preemptor now and then waits minutes for its next turn.
        return self.start("kube-scheduler", f"--config={self.home}/profile", "--secure-port=0", "--feature-gates=SchedulerAsyncPreemption=false")

    def outcome(self, one: Object) -> Object:
        """Submits a pod. One that stays pending is deleted, so that the next is alone in the queue."""
        path = f"/api/v1/namespaces/{one['metadata']['namespace']}/pods"
        stored = self.call("POST", path, one)
        path += f"/{one['metadata']['name']}"
        # The API server fills these in.
        one["spec"] |= {key: stored["spec"][key] for key in ["priority", "preemptionPolicy", "overhead"] if key in stored["spec"]}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "nodeName" not in stored["spec"]:
            if time.monotonic() > deadline and (chosen := stored["status"].get("nominatedNodeName")):
                # Its victims are gone, but nothing woke it. The scheduler has chosen, and would look again in five minutes.
                self.call("POST", f"{path}/binding", {"metadata": {"name": one["metadata"]["name"]}, "target": {"name": chosen}})
                return {"node": chosen, "only_nominated": True}
            for condition in stored["status"].get("conditions", []):
                if "nominatedNodeName" not in stored["status"]:
                    self.call("DELETE", path)
                    return {"message": condition["message"].split(". ")[0].rstrip(".")}
            time.sleep(0.004)
            stored = self.call("GET", path)
        return {"node": stored["spec"]["nodeName"]}

    def record(self, seed: int, count: int) -> Object:
        rng = random.Random(seed)
        configuration, nodes = profile(rng, seed), [node(rng, number) for number in range(rng.randint(10, 24))]
        for one in nodes:
            self.call("POST", "/api/v1/nodes", one)
        scheduler = self.scheduler(configuration)
        pods, outcomes, bound = [pod(rng, number) for number in range(count)], [], set()
        try:
            for one in pods:
                outcomes.append(outcome := self.outcome(one))
                if "node" in outcome:
                    bound.add(one["metadata"]["name"])
                    left = {item["metadata"]["name"] for item in self.call("GET", "/api/v1/pods")["items"]}
                    outcome |= {"victims": sorted(bound - left)} if bound - left else {}
                    bound &= left
        finally:
            scheduler.kill()
        for path in ["namespaces/one/pods", "namespaces/two/pods", "nodes"]:
            self.call("DELETE", f"/api/v1/{path}")
        version = self.call("GET", "/version")["gitVersion"]
        return {"seed": seed, "version": version, "objects": [configuration, *nodes, *pods], "outcomes": outcomes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", type=Path, help="the folder with etcd, kube-apiserver and kube-scheduler")
    parser.add_argument("output", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--clusters", type=int, default=16)
    parser.add_argument("--pods", type=int, default=125, help="in each cluster")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, gzip.open(args.output, "wt") as output:
        server = Server(args.programs, Path(home))
        try:
            server.set_up()
            for seed in range(args.first_seed, args.first_seed + args.clusters):
                print(json.dumps(server.record(seed, args.pods), separators=(",", ":")), file=output)
                print(f"cluster {seed} is recorded", flush=True)
        finally:
            for daemon in server.daemons:
                daemon.kill()
                daemon.wait()


if __name__ == "__main__":
    main()
