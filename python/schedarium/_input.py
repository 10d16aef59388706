import json
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Protocol

from . import _engine
from ._run import Run

Settings = Mapping[str, object]
Answer = dict[str, Any]


class Policy(Protocol):
    """A scheduler of your own, for batch jobs or pods."""

    def schedule(self, simulation: _engine.Simulation) -> None:
        """Called whenever jobs have come or gone, and some waiting job fits."""


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(settings: Settings | None) -> list[tuple[str, str]]:
    return [(key, _text(value)) for key, value in (settings or {}).items()]


class Input:
    """Open files. Each question takes its command's options by name, and gives that command's JSON."""

    def __init__(self, opened: _engine.Input) -> None:
        self._opened = opened

    def run(self, policy: str | Policy | None = None, set: Settings | None = None, seed: int | None = None) -> Run:
        """Simulates a built-in policy, or your own. Without a seed, a built-in one takes its link's."""
        if policy is None or isinstance(policy, str):
            return Run(self._opened.run(policy, _pairs(set), seed))
        simulation = self._begin(set, seed)
        while simulation.advance():
            policy.schedule(simulation)
        return Run(simulation.finish())

    def inspect(self) -> Answer:
        """What the input holds, without simulating."""
        return self._ask("inspect", None, {})

    def compare(self, *policies: str, set: Settings | None = None, **options: object) -> Answer:
        """These policies side by side, or all that fit."""
        return self._ask("compare", set, {"policy": policies, **options})

    def sweep(self, vary: Mapping[str, Iterable[object]], set: Settings | None = None, **options: object) -> Answer:
        """Every combination of these values. The key `policy` varies the policy."""
        axes = [
            f"{key}={values if isinstance(values, str) else ','.join(map(_text, values))}"
            for key, values in vary.items()
        ]
        return self._ask("sweep", set, {"vary": axes, **options})

    def usage(self, set: Settings | None = None, **options: object) -> Answer:
        """Who used what, as in `usage(by="account")`."""
        return self._ask("usage", set, options)

    def forecast(self, set: Settings | None = None, **options: object) -> Answer:
        """When the waiting jobs will start, or with `submit="-p gpu -t 60"` one that is not submitted yet."""
        return self._ask("forecast", set, options)

    def _begin(self, settings: Settings | None, seed: int | None) -> _engine.Simulation:
        return self._opened.begin(_pairs(settings), seed)

    def _ask(self, command: str, settings: Settings | None, options: Mapping[str, object]) -> Answer:
        words = [command, *(f"--set={key}={value}" for key, value in _pairs(settings))]
        for name, given in options.items():
            flag = "--" + name.replace("_", "-")
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False:
                    words.append(flag if value is True else f"{flag}={value}")
        answer: Answer = json.loads(self._opened.ask(words))
        return answer


def open(*inputs: str | PathLike[str]) -> Input:
    """Opens what the command line takes: files, a folder, `example:NAME`, a scenario file or a link."""
    return Input(_engine.Input(inputs))
