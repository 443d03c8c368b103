"""What the benchmarks share. Importing this also makes the system tests' `support` folder importable."""
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "system/support"))

from harness import BUILD, DATA, ROOT, Sandbox  # noqa: E402, F401
from real_objects import evaluate  # noqa: E402
from usage import run  # noqa: E402


def dataset(name):
    """The folder of a real scene, such as "tabletop/test". Exits if the data is absent."""
    if not (DATA / name).exists():
        sys.exit(f"this benchmark needs {DATA / name}; KINECTD_DATA names another folder")
    return DATA / name


def json_lines(*command):
    """Runs a command, and parses each line that it prints."""
    return [json.loads(line) for line in subprocess.check_output(list(map(str, command))).splitlines()]


def time_and_peak(command, env):
    usage = run(command, env)
    return usage.seconds, usage.peak_mb


def score(scene, messages):
    """What `kinectlab eval --json` makes of these detection messages."""
    with Sandbox() as sandbox:
        return evaluate(sandbox, scene, messages)


def median(values):
    return percentile(values, 50)


def percentile(values, rank):
    return float(np.percentile(list(values), rank))


def median_ms(messages, stage="total"):
    return median(message["timing_ms"].get(stage, 0) for message in messages)


def mean_ms(messages):
    return float(np.mean([message["timing_ms"]["total"] for message in messages]))


def print_table(headings, rows):
    """A Markdown table, a row at a time. Floats get three significant digits, or all of their whole part."""
    def cell(value):
        if not isinstance(value, float):
            return "" if value is None else str(value)
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"

    for part in [headings, ["---"] * len(headings)], rows:
        for row in part:
            print("| " + " | ".join(map(cell, row)) + " |", flush=True)
    print()
