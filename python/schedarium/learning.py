"""A Gymnasium environment, for learned schedulers. It needs `pip install gymnasium`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._engine import Job
from ._input import Input, Settings
from ._run import Run

Observation = NDArray[np.float32]
_HOUR = 3600
_FEATURES = 6


class Environment(gymnasium.Env[Observation, np.int64]):
    """An episode is one run, and a step starts one job.

    The observation has a row for each of the first `window` waiting jobs that fit: hours waited, hours of its
    limit, its CPUs, its GPUs, and the cluster's free CPUs and GPUs. An action is a row. An empty row, or `window`,
    waits for the next event, unless nothing runs: then the first job starts. `info["action_mask"]` marks the actions
    that do what they say. The rewards add up to minus the hours that all jobs waited. The last `info` has the `run`.
    """

    def __init__(self, input: Input, set: Settings | None = None, window: int = 32) -> None:
        self._input, self._settings, self._window = input, set, window
        self.action_space = gymnasium.spaces.Discrete(window + 1)
        self.observation_space = gymnasium.spaces.Box(0, float(np.finfo(np.float32).max), (window, _FEATURES))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        own = int(self.np_random.integers(2**31)) if seed is None else seed
        self._simulation = self._input._begin(self._settings, own)
        self._started_waited_s = self._charged_s = 0.0
        self._simulation.advance()
        return self._observe()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        simulation, choices = self._simulation, self._choices
        row = int(action) if 0 <= action < len(choices) else None if simulation.running() or not choices else 0
        if row is not None:
            simulation.start(choices[row])
            self._started_waited_s += simulation.now_s - choices[row].submit_s
        is_over = (row is None or not self._fitting()) and not simulation.advance()
        waited_s = self._started_waited_s + sum(simulation.now_s - job.submit_s for job in simulation.waiting())
        reward, self._charged_s = (self._charged_s - waited_s) / _HOUR, waited_s
        observation, info = self._observe()
        if is_over:
            info["run"] = Run(simulation.finish())
        return observation, reward, is_over, False, info

    def _fitting(self) -> list[Job]:
        return [job for job in self._simulation.waiting() if self._simulation.fits(job)][: self._window]

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        simulation, self._choices = self._simulation, self._fitting()
        rows, free = np.zeros((self._window, _FEATURES), np.float32), np.sum(simulation.free(), axis=0)
        for row, job in zip(rows, self._choices):
            row[:] = (simulation.now_s - job.submit_s) / _HOUR, job.limit_s / _HOUR, job.cpus, job.gpus, *free
        mask = np.arange(self._window + 1) < len(self._choices)
        mask[-1] = bool(simulation.running())
        return rows, {"action_mask": mask.astype(np.int8)}
