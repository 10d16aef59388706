"""Runs a command so many times, and prints each run's output, CPU seconds and peak megabytes."""
import json
import os
import subprocess
import sys
import tempfile


def measure(command):
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"failed: {' '.join(command)}\n{errors.read()}")
    return {"output": output, "seconds": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss * 1024 / 1e6}


print(json.dumps([measure(sys.argv[2:]) for _ in range(int(sys.argv[1]))]))
