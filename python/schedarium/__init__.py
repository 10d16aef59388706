"""Simulate cluster schedulers on real traces: `schedarium.open("log.swf").run(policy="easy")`."""

from ._engine import Error, Job, Simulation
from ._frames import from_frame
from ._input import Input, Policy, open
from ._run import Run

__all__ = ["Error", "Input", "Job", "Policy", "Run", "Simulation", "from_frame", "open"]
