#!/usr/bin/python3
"""The object detector on real scenes: accuracy at default settings, speed beside others, large catalogues."""
import argparse
import contextlib
import time
from pathlib import Path
from unittest.mock import patch

import common
import harness
import opencv_peer as peer
import usage
from bench_daemon import stream
from real_objects import HEADINGS, TRIALS, Trial, Trials, taught_mesh

PASSES = 3  # over a scene, each in a new process
DRILLER_UP = 0, 0, -1
KITCHEN = Trial("kitchen", "tabletop", "")
ROOMS = Trial("rooms/test", "", "--stills --detectors furniture")


def accuracy(trials, names):
    def row(name):
        messages = trials.detect(TRIALS[name])
        objects = [message for message in messages if message["detector"] == "objects"]
        return [f"`{name}`", *trials.figures(TRIALS[name], messages), common.mean_ms(objects)]

    common.print_table(["Trial", *HEADINGS, "Mean ms"], map(row, names))


def timed(trials, trial, passes=PASSES):
    return [each for _ in range(passes) for each in trials.detect(trial) if each["detector"] != "world"]


def opencv(trials, names):
    def views(name, scene):
        if name != "driller":
            return peer.mask_views(common.dataset(f"{name}/teach"))
        mesh = taught_mesh(trials.catalogue(name) / "driller.kdm")
        return peer.mesh_views(name, mesh, next(peer.frames(scene))[3], DRILLER_UP)

    def row(name):
        scene = common.dataset(TRIALS[name].scene)
        theirs, ours = list(peer.detect(views(name, scene), scene)), timed(trials, TRIALS[name])
        our_ms, their_ms = common.median_ms(ours), common.median_ms(theirs)
        return [name, our_ms, their_ms, their_ms / our_ms,
                *(common.score(scene, messages)["mean_ap"] for messages in (ours[:len(theirs)], theirs))]

    common.print_table(["Stills, one thread", "Median ms", f"OpenCV {peer.VERSION}, ms", "Times faster",
                        "Mean AP", "OpenCV's"], map(row, names))


def stages(trials, names):
    for name in names:
        messages = timed(trials, TRIALS[name])
        names = list(dict.fromkeys(stage for message in messages for stage in message["timing_ms"]))
        common.print_table(["Median ms", *names], [[name, *(common.median_ms(messages, s) for s in names)]])


def experiments(trials, _):
    def row(title, *options):
        messages = trials.detect(TRIALS["tabletop"], *options)
        return [title, *trials.figures(TRIALS["tabletop"], messages)[:3], common.median_ms(messages)]

    common.print_table(["tabletop", *HEADINGS[:3], "Median ms"],
                       [row("default"), row("`--exhaustive`", "--exhaustive"),
                        *(row(f"templates matched on {name} alone, verified on all", "--modalities", name)
                          for name in ("gradient", "depth", "hue"))])


def against(trials, earlier, build, names):
    """The other build teaches its own models, and the two take turns, so that both meet the same machine."""
    def row(name):
        trial = {"kitchen": KITCHEN, "rooms": ROOMS, **TRIALS}[name]
        ours, theirs = [], []
        for _ in range(1 if trial is ROOMS else PASSES):
            ours += timed(trials, trial, 1)
            with patch.object(harness, "BUILD", build):
                # Before 0.2.0 every frame was a still, and there was no such option.
                has_stills = "--stills" in earlier.sandbox.run("kinectlab", "detect", "--help").stdout
                options = trial.options if has_stills else trial.options.replace("--stills", "")
                theirs += timed(earlier, trial._replace(options=options), 1)
        return [name, common.mean_ms(ours), common.mean_ms(theirs)]

    def daemon_rows():
        def play(each):
            return stream(each.sandbox, common.dataset("kitchen"), each.catalogue("tabletop"), 10)

        ours = play(trials)
        with patch.object(harness, "BUILD", build):
            theirs = play(earlier)
        return [[f"daemon on kitchen: {key}", ours[key], theirs[key]] for key in ("Cores used", "p99, ms")]

    rows = (each for name in names for each in (daemon_rows() if name == "daemon" else [row(name)]))
    common.print_table(["Mean ms on one thread, or as stated", "This build", "The other", "Other over this"],
                       ([*each, each[2] / each[1]] for each in rows))


def duration_s(action, *arguments, **options):
    start = time.monotonic()
    action(*arguments, **options)
    return time.monotonic() - start


def management(trials, catalogues):
    """A daemon's start to its first message, its commands, and its peak memory."""
    sandbox, start = trials.sandbox, time.monotonic()
    daemon = sandbox.daemon("--source", common.dataset("poses/clips"), "--loop", *trials.options(catalogues),
                            "--detectors", "objects", wait=False)
    daemon.subscribe("detections.objects", reconnect_ivl=2).receive()
    start_s = time.monotonic() - start
    idle_s = duration_s(daemon.ctl, "reload")
    sandbox.run("kinectlab", "learn", "extra", "--mesh", common.dataset("poses/driller/meshes/driller.ply"))
    changes_s = [duration_s(daemon.ctl, *words) for words in (["reload"], ["forget", "extra", "--purge"])]
    peak_mb = usage.peak_mb(daemon.pid)
    daemon.stop()
    return [peak_mb, start_s, idle_s, *changes_s]


def many(trials, counts):
    def row(count):
        catalogues = "textured " + {"0": "", "52": "distractors"}.get(count, f"copies{count}")
        found = []
        for options in "--stills", "":
            trial = Trial("poses/clips", catalogues, options)
            messages = timed(trials, trial, 1)
            found += [*trials.figures(trial, messages)[:2], common.mean_ms(messages)]
        return [count, *found, *management(trials, catalogues)]

    common.print_table(["Meshes beside `clips-textured`", "Stills: recall", "False a frame", "Mean ms",
                        "Video: recall", "False a frame", "Mean ms", "Daemon: peak MB", "Warm start, s",
                        "Idle reload, s", "Adding one, s", "Forgetting it, s"], map(row, counts))


TABLES = {
    "accuracy": (accuracy, list(TRIALS)),
    "opencv": (opencv, ["tabletop", "household"]),
    "stages": (stages, ["tabletop", "household", "clips-textured-video"]),
    "experiments": (experiments, []),
    "many": (many, ["0", "52"]),
    "against": (against, ["tabletop", "kitchen", "clips-textured-video", "rooms", "daemon"]),
}


def main():
    rows = "\n".join(f"  {table:12} {' '.join(names)}" for table, (_, names) in TABLES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"tables, and their default rows:\n{rows}\nSlow rows: opencv driller; many 1000.")
    parser.add_argument("table", nargs="?", choices=TABLES, help="the default is all")
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--other", type=Path, metavar="BUILD", help="the build folder for `against`")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep what is taught, for later runs")
    arguments = parser.parse_intermixed_args()
    if arguments.table == "against" and not arguments.other:
        parser.error("`against` needs --other")
    common.dataset("")
    with contextlib.ExitStack() as stack:
        kept = (arguments.keep and arguments.keep.resolve() / name for name in ("this", "other"))
        this, other = (Trials(stack.enter_context(harness.Sandbox()), folder) for folder in kept)
        for table in [arguments.table] if arguments.table else TABLES:
            print_rows, names = TABLES[table]
            if table != "against":
                print_rows(this, arguments.rows or names)
            elif arguments.other:
                against(this, other, arguments.other.resolve(), arguments.rows or names)


if __name__ == "__main__":
    main()
