#!/usr/bin/python3
"""How far each stage is from this core's limits: its time, beside that of its bare arithmetic or traffic."""
import numpy as np

import common
from harness import Sandbox
from real_objects import search, teach_views

PIXELS = 640 * 480
OPERATIONS_A_TEMPLATE = 16 * 64 * 43  # rolls, samples, and the byte operations in sample_costs()
OPERATIONS_A_POINT = 150  # about the same for a step of alignment and for a tally


def work_a_frame(sandbox, scene, *options):
    """The vector level, and the mean of each count."""
    *messages, counts = common.json_lines(common.BUILD / "tests/count_work", "detect", scene, "--kernels",
                                          "reference", "--threads", 1, "--state-dir",
                                          sandbox.new_path("state"), *options)
    return counts.pop("level"), {name: count / len(messages) for name, count in counts.items()}


def object_work(counts):
    return {"ground": {"bytes moved": 2 * PIXELS},
            "inpaint": {"bytes moved": 4 * PIXELS},
            "features": {"bytes moved": 5 * PIXELS},
            "match": {"byte operations": OPERATIONS_A_TEMPLATE * counts["templates"],
                      "byte products": counts["key_products"]},
            "align": {"float operations": OPERATIONS_A_POINT * counts["coarse_points"]},
            "verify": {"float operations": OPERATIONS_A_POINT * counts["fine_points"]}}


def furniture_work(counts):
    return {"features": {"bytes moved": 2 * PIXELS},
            "match": {"byte products": counts["window_products"]},
            "verify": {"float operations": 2 * counts["network_products"]}}


def rows(detector, messages, work, peaks):
    for stage, amounts in work.items():
        took_ms = float(np.mean([message["timing_ms"].get(stage, 0) for message in messages]))
        least_ms = sum(amount / peaks[kind] for kind, amount in amounts.items()) / 1e6
        described = " and ".join(f"{amount / 1e6:.3g} M {kind}" for kind, amount in amounts.items())
        yield [f"{detector}: {stage}", described, least_ms, took_ms, took_ms / least_ms]


def main():
    tabletop, rooms = common.dataset("tabletop/test"), common.dataset("rooms/test")
    with Sandbox() as sandbox:
        models = teach_views(sandbox, common.dataset("tabletop/teach"))
        objects = search(sandbox, tabletop, models)
        level, object_counts = work_a_frame(sandbox, tabletop, "--models", models, "--detectors", "objects")
        furniture = sandbox.detect(rooms, "--detectors", "furniture", "--threads", 1)
        _, furniture_counts = work_a_frame(sandbox, rooms, "--models", common.BUILD / "models")
    level = level if level.startswith("avx") else "baseline"
    peaks, = common.json_lines(common.BUILD / f"tests/time_peaks_{level}")
    common.print_table([f"One core, {level}", "A nanosecond"], peaks.items())
    common.print_table(["Stage", "Work a frame", "At the limit, ms", "Mean ms", "Times the limit"],
                       [*rows("objects", objects, object_work(object_counts), peaks),
                        *rows("furniture", furniture, furniture_work(furniture_counts), peaks)])


if __name__ == "__main__":
    main()
