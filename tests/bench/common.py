"""What the benchmarks share. Importing this also makes the system tests' `harness` importable."""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KINECTD_BUILD", ROOT / "build")).resolve()
DATA = ROOT.parent / "shared" / "data"
TOOLS = ROOT.parent / "shared" / "tools"
sys.path += [str(ROOT / "tests" / "system" / "support"), str(TOOLS)]


def dataset(name):
    """The folder of a real scene, such as "tabletop/test". Exits if the data is absent."""
    if not (DATA / name).exists():
        sys.exit(f"this benchmark needs {DATA / name}")
    return DATA / name


def json_lines(*command):
    """Runs a command, and parses each line that it prints."""
    output = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                            text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def time_and_peak(command, env):
    """Runs a command, and gives its seconds and its peak megabytes."""
    with tempfile.NamedTemporaryFile() as report:
        start = time.monotonic()
        subprocess.run(["time", "-f", "%M", "-o", report.name, *map(str, command)], env=env, check=True,
                       capture_output=True)
        return time.monotonic() - start, int(report.read()) * 1024 / 1e6


def write_obj(file, points, faces):
    np.savetxt(file, points, "v %g %g %g")
    np.savetxt(file, faces + 1, "f %d %d %d")


def peer(*arguments):
    """The messages of opencv_peer.py."""
    return json_lines(sys.executable, TOOLS / "opencv_peer.py", *arguments)


def score(scene, messages):
    """What score.py makes of these detection messages."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(message) + "\n" for message in messages)
        file.flush()
        return json_lines(sys.executable, TOOLS / "score.py", scene, file.name)[0]


def median(values):
    return percentile(values, 50)


def percentile(values, rank):
    return float(np.percentile(list(values), rank))


def median_ms(messages, stage="total"):
    return median(message["timing_ms"][stage] for message in messages)


def print_table(headings, rows):
    """A Markdown table. Floats get three significant digits, or all of their whole part."""
    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"

    for row in headings, ["---"] * len(headings), *rows:
        print("| " + " | ".join(map(cell, row)) + " |")
    print()
