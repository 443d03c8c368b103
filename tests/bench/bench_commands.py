#!/usr/bin/python3
"""Each command's wall time and memory, on a usual input and on one ten times as large."""
import json
import shutil

import numpy as np

import common
from harness import Sandbox, program
from real_objects import write_ply

FRAMES, TRIANGLES, MODELS = (12, 120), (200_000, 2_000_000), (10, 100)


def measure(sandbox, name, *arguments):
    return common.time_and_peak([program(name), *arguments], sandbox.env)


def time_stored(sandbox, source, frames, models):
    """The commands that read frames."""
    scene, film = sandbox.new_path("scene"), sandbox.new_path("film").with_suffix(".mcap")
    sandbox.run("kinectlab", "convert", source, scene, "--end", (frames - 0.5) / 30)
    commands = {
        "convert, folder to recording": ("convert", scene, film),
        "convert, recording to folder": ("convert", film, sandbox.new_path("copy")),
        "convert --inpaint": ("convert", film, sandbox.new_path("filled").with_suffix(".mcap"), "--inpaint"),
        "info": ("info", film),
        "repair": ("repair", film, sandbox.new_path("repaired").with_suffix(".mcap")),
        "detect": ("detect", film, "--models", models),
        "detect --pictures": ("detect", film, "--models", models, "--pictures", sandbox.new_path("pictures")),
        "eval": ("eval", scene, "--models", models),
        "learn --from, by masks": ("learn", "mug", "--models", sandbox.new_path("models"), "--from", scene,
                                   "--object", 1)}
    return {title: measure(sandbox, "kinectlab", *command) for title, command in commands.items()}


def pebble(triangle_count):
    """A lumpy ball's points, in millimetres, and its faces."""
    side = int(np.sqrt(triangle_count / 2)) + 1
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, side), np.linspace(0, np.pi, side))
    radius = 60 + 12 * np.sin(3 * turn) * np.sin(2 * tilt) + 9 * np.cos(turn + 3 * tilt) * np.sin(tilt)
    points = radius * [np.cos(turn) * np.sin(tilt), np.sin(turn) * np.sin(tilt), np.cos(tilt)]
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([corners + [0, side, 1], corners + [1, side, side + 1]])
    return points.reshape(3, -1).T.astype("<f4"), faces.astype("<u4")


def write_obj(path, points, faces):
    with path.open("w") as file:
        np.savetxt(file, points, "v %g %g %g")
        np.savetxt(file, faces + 1, "f %d %d %d")


def write_stl(path, points, faces):
    facets = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["corners"] = points[faces]
    path.write_bytes(bytes(80) + len(faces).to_bytes(4, "little") + facets.tobytes())


def write_glb(path, points, faces):
    floats, integers, data = 5126, 5125, points.tobytes() + faces.tobytes()
    text = json.dumps({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "buffers": [{"byteLength": len(data)}], "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [{"bufferView": 0, "componentType": floats, "count": len(points), "type": "VEC3"},
                      {"bufferView": 0, "byteOffset": points.nbytes, "componentType": integers,
                       "count": faces.size, "type": "SCALAR"}]}).encode()
    chunks = b"".join(len(chunk).to_bytes(4, "little") + kind + chunk
                      for kind, chunk in ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", data)))
    path.write_bytes(b"glTF" + np.array([2, 12 + len(chunks)], "<u4").tobytes() + chunks)


def time_meshes(sandbox, triangle_count):
    figures = {}
    writers = {"ply": write_ply, "obj": write_obj, "stl": write_stl, "glb": write_glb}
    for suffix, write in writers.items():
        path = sandbox.new_path("pebble").with_suffix(f".{suffix}")
        write(path, *pebble(triangle_count))
        figures[f"learn --mesh, {suffix}"] = measure(sandbox, "kinectlab", "learn", "pebble", "--mesh", path,
                                                     "--units", "mm", "--models", sandbox.new_path("models"))
    return figures


def time_control(sandbox, scene, model_count):
    """kinectctl, against a daemon that plays a scene."""
    state, mesh = sandbox.new_path("state"), scene / "meshes/mug.ply"
    for number in range(model_count):
        sandbox.run("kinectlab", "learn", f"mug{number}", "--mesh", mesh, "--state-dir", state)
    daemon = sandbox.daemon("--source", scene, "--loop", state_dir=state)
    commands = {command: command.split() for command in (
        "status", "models", "get", "set min-score 0.6", "reload", "forget mug0", "restore mug0",
        "record start take", "record stop", "record list", "pause", "step", "seek 0", "resume")}
    commands["snapshot"] = ["snapshot", sandbox.new_path("snapshot").with_suffix(".png")]
    figures = {title: measure(sandbox, "kinectctl", "--runtime-dir", daemon.runtime_dir, *command)
               for title, command in commands.items()}
    daemon.stop()
    shutil.rmtree(state)
    return figures


def print_columns(title, columns):
    first = next(iter(columns.values()))
    common.print_table([title, *(heading for size in columns for heading in (f"{size}, s", "MB"))],
                       [[row, *(figure for column in columns.values() for figure in column[row])]
                        for row in first])


def main():
    with Sandbox() as sandbox:
        scene, models = sandbox.new_path("scene"), sandbox.new_path("models")
        sandbox.run("kinectlab", "convert", "simulator:room", scene, "--end", 1)
        for name in "mug", "carton", "bottle", "teapot":
            mesh = scene / f"meshes/{name}.ply"
            sandbox.run("kinectlab", "learn", name, "--mesh", mesh, "--models", models)
        print_columns("kinectlab", {
            **{f"{count} frames": time_stored(sandbox, "simulator:room", count, models) for count in FRAMES},
            f"{FRAMES[0]} of 2048x1536": time_stored(sandbox, "simulator:room,2048x1536", FRAMES[0], models)})
        print_columns("kinectlab", {f"{count:,} triangles": time_meshes(sandbox, count)
                                    for count in TRIANGLES})
        print_columns("kinectctl", {f"{count} objects": time_control(sandbox, scene, count)
                                    for count in MODELS})


if __name__ == "__main__":
    main()
