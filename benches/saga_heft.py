"""Prints the CPU seconds that anrg-saga's HEFT takes to read a WfFormat 1.5 file, and to schedule it."""
import itertools
import json
import sys
import time

from saga import Network, TaskGraph
from saga.schedulers import HeftScheduler

opened = time.process_time()
with open(sys.argv[1], encoding="utf-8") as file:
    workflow = json.load(file)["workflow"]
tasks = {task["id"]: task for task in workflow["specification"]["tasks"]}
sizes = {file["id"]: file["sizeInBytes"] for file in workflow["specification"]["files"]}
edges = [
    (parent, name, sum(sizes[file] for file in set(task["inputFiles"]) & set(tasks[parent]["outputFiles"])))
    for name, task in tasks.items()
    for parent in task["parents"]
]
graph = TaskGraph.create([(task["id"], task["runtimeInSeconds"]) for task in workflow["execution"]["tasks"]], edges)
speeds = {"a": 1, "b": 1.5, "c": 2, "d": 3}
network = Network.create(speeds.items(), [(*pair, 12.5e6) for pair in itertools.combinations(speeds, 2)])
began = time.process_time()
schedule = HeftScheduler().schedule(network, graph)
print(json.dumps({"reading": began - opened, "seconds": time.process_time() - began, "makespan": schedule.makespan}))
