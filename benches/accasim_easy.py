"""Runs AccaSim's EASY on a Standard Workload Format file, on so many one-core nodes."""
import json
import os
import sys
import tempfile

from accasim.base.allocator_class import FirstFit
from accasim.base.scheduler_class import EASYBackfilling
from accasim.base.simulator_class import Simulator

machine = {
    "start_time": 0,
    "equivalence": {"processor": {"core": 1}},
    "groups": {"node": {"core": 1}},
    "resources": {"node": int(sys.argv[2])},
}
with tempfile.TemporaryDirectory() as folder:
    config = os.path.join(folder, "machine.json")
    with open(config, "w", encoding="utf-8") as file:
        json.dump(machine, file)
    Simulator(sys.argv[1], config, EASYBackfilling(FirstFit()), RESULTS_FOLDER_PATH=folder + "/").start_simulation()
