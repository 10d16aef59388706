import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine


class Run:
    """A finished and audited simulation. A notebook shows it as a chart."""

    def __init__(self, finished: _engine.Run) -> None:
        self._finished = finished
        self.summary: dict[str, Any] = json.loads(finished.json())
        """The JSON of `schedarium run`, for this one seed."""

    @cached_property
    def jobs(self) -> dict[str, NDArray[Any]]:
        """The job columns, in order of submission. A missing number is NaN, and a missing text is empty."""
        return {
            key: np.array(values, dtype=object) if isinstance(values, list) else np.frombuffer(values)
            for key, values in self._finished.columns()
        }

    def link(self, page: str = "") -> str:
        """The link that opens it in the page at this address."""
        if (fragment := self._finished.link()) is None:
            raise _engine.Error("a link cannot hold a policy written in Python")
        return page + fragment

    def chart(self) -> str:
        """Its utilization and queue over time, as SVG."""
        return self._finished.chart()

    def _repr_svg_(self) -> str:
        return self.chart()

    def __repr__(self) -> str:
        return f"<Run under {self.summary.get('policy')}, digest {self.summary.get('digest')}>"
