from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ._engine import Error
from ._input import Input, open

# The fields of the Standard Workload Format, counted from 0.
_FIELDS = {"submit_s": 1, "run_s": 3, "cpus": 4, "limit_s": 8}
_FIELD_COUNT, _STATUS, _USER = 18, 10, 11


def from_frame(frame: Any, processors: int) -> Input:
    """Batch jobs for a machine of so many processors, from a DataFrame or a dictionary of columns.

    It needs `submit_s`, `run_s` and `cpus`, which are rounded to whole numbers. Without `limit_s`, a job's
    limit is its run time. Jobs are numbered from 1, and so are the values of `user`, in sorted order.
    """
    if lacking := [key for key in ("submit_s", "run_s", "cpus") if key not in frame]:
        raise Error(f"the table lacks the column {lacking[0]}")
    table = np.full((len(frame["cpus"]), _FIELD_COUNT), -1.0)
    table[:, 0], table[:, _STATUS] = np.arange(1, len(table) + 1), 1
    for key, field in _FIELDS.items():
        if key in frame:
            if (values := np.asarray(frame[key])).dtype.kind not in "iuf":
                raise Error(f"the column {key} must hold numbers")
            table[:, field] = np.where(np.isnan(values), -1, values)
    if "user" in frame:
        table[:, _USER] = np.unique(np.asarray(frame["user"], dtype=str), return_inverse=True)[1] + 1
    with TemporaryDirectory() as folder:
        path = Path(folder, "frame.swf")
        np.savetxt(path, table, fmt="%.0f", header=f"MaxProcs: {processors}", comments="; ")
        return open(path)
