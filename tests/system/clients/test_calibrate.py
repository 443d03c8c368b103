"""kinectctl calibrate: over the simulator's arm, and on samples made from a known mount."""

import contextlib
import itertools
import json
import select
import signal
import subprocess
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from client_rig import Publisher, detections_message, table_daemon, truth_of
from harness import DEADLINE_S, program

STOPS, STOP_FRAMES = 15, 24
SEQUENCE = itertools.count(1)


def rigid(position, rotation):
    return np.block([[rotation.as_matrix(), np.reshape(position, (3, 1))], [np.zeros(3), 1]])


def from_numbers(numbers):
    return rigid(numbers[:3], Rotation.from_quat(numbers[3:]))


def from_message(pose):
    return from_numbers(pose["position"] + pose["orientation"])


def turn(pose):
    return Rotation.from_matrix(pose[:3, :3])


def text(*parts, separator=","):
    return separator.join(f"{number:.6f}" for number in np.concatenate(parts))


def line(pose):
    return text(pose[:3, 3], turn(pose).as_quat())


CAMERA = rigid((0.9, -0.2, 0.6), Rotation.from_euler("xyz", (-125, 4, 100), degrees=True))
OBJECT = rigid((0.02, -0.03, 0.12), Rotation.from_euler("xyz", (20, -35, 70), degrees=True))


def arm_pose(placement, seen):
    """Where the arm is, if the camera sees the object so."""
    carried = CAMERA @ seen @ np.linalg.inv(OBJECT)
    return carried if placement == "fixed" else np.linalg.inv(carried)


def error_of(found):
    """In millimetres and degrees."""
    return 1000 * np.linalg.norm((found - CAMERA)[:3, 3]), np.degrees(
        (turn(found).inv() * turn(CAMERA)).magnitude()
    )


def sightings(count=15, seed=0, spread_m=0.2, turn_rad=(0.5, 0.5, 0.5)):
    random = np.random.default_rng(seed)
    return [
        rigid(
            (0, 0, 0.9) + random.uniform(-spread_m, spread_m, 3),
            Rotation.from_rotvec(random.uniform(-1, 1, 3) * turn_rad),
        )
        for _ in range(count)
    ]


def samples(placement, seen, symmetry="1,1,1", spoil=lambda number, pose, random: pose, arm=line):
    """With noise of 1 mm and 0.3 degrees on each axis."""
    random = np.random.default_rng(1)
    noisy = [
        spoil(number, pose, random)
        @ rigid(random.normal(0, 0.001, 3), Rotation.from_rotvec(random.normal(0, 0.005, 3)))
        for number, pose in enumerate(seen)
    ]
    return "".join(
        f"{arm(arm_pose(placement, pose))} | {line(found)} {symmetry}\n" for pose, found in zip(seen, noisy)
    )


def offline(sandbox, placement, *arguments):
    return (
        "kinectctl",
        "--runtime-dir",
        sandbox.folder / "no-daemon",
        "calibrate",
        placement,
        "carton",
        *arguments,
    )


def solve(sandbox, placement, lines, *arguments):
    return json.loads(sandbox.run(*offline(sandbox, placement, "--json", *arguments), input=lines).stdout)


def refusal(sandbox, placement, lines, *arguments):
    return sandbox.refusal(*offline(sandbox, placement, *arguments), input=lines)


def turned(axis, angle_rad):
    return rigid((0, 0, 0), Rotation.from_euler(axis, angle_rad))


SYMMETRIES = {
    "1,1,1": lambda random: np.eye(4),
    "2,2,4": lambda random: turned("x", np.pi * random.integers(2))
    @ turned("z", np.pi / 2 * random.integers(4)),
    "1,0,1": lambda random: turned("y", random.uniform(0, 7)),
    "0,2,2": lambda random: turned("x", random.uniform(0, 7)) @ turned("z", np.pi * random.integers(2)),
    "0,0,0": lambda random: rigid((0, 0, 0), Rotation.random(random_state=random)),
}


@pytest.mark.parametrize("placement", ["fixed", "wrist"])
@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_the_mount_is_found_within_its_stated_uncertainty(sandbox, placement, symmetry):
    lines = samples(
        placement, sightings(), symmetry, lambda _, pose, random: pose @ SYMMETRIES[symmetry](random)
    )
    fit = solve(sandbox, placement, lines)
    error_mm, error_deg = error_of(from_numbers(fit["optical"]))
    assert (
        error_mm < 2.5 * fit["uncertainty"]["mm"] < 15 and error_deg < 2.5 * fit["uncertainty"]["degrees"] < 1
    )
    assert fit["residual"]["mm"] == pytest.approx(1.6, abs=0.5)
    assert all(pose["position_used"] and pose["orientation_used"] for pose in fit["poses"])


def test_wrong_detections_are_left_out_and_named(sandbox):
    wrong = {
        2: rigid((0.05, 0, 0), Rotation.from_euler("x", 1)),
        6: turned("z", np.pi),
        7: turned("z", np.pi),
    }
    lines = samples("fixed", sightings(), spoil=lambda number, pose, _: pose @ wrong.get(number, np.eye(4)))
    output = sandbox.run(*offline(sandbox, "fixed"), input=lines).stdout
    assert [row.split(",")[0] for row in output.splitlines()[:-4]] == [
        "pose 3: left out",
        "pose 7: orientation left out",
        "pose 8: orientation left out",
    ]
    error_mm, error_deg = error_of(from_numbers(solve(sandbox, "fixed", lines)["optical"]))
    assert error_mm < 5 and error_deg < 0.3


@pytest.mark.parametrize("placement", ["fixed", "wrist"])
@pytest.mark.parametrize(
    "seen, symmetry, words",
    [
        (sightings(5), "1,1,1", "needs 6 poses"),
        (sightings(turn_rad=(0, 0, 0)), "1,1,1", "do not determine"),
        (sightings(turn_rad=(0, 0, 1)), "1,1,1", "position along"),  # a SCARA
        (sightings(turn_rad=(0.02, 0.02, 0.02)), "1,1,1", "do not determine"),
        (sightings(spread_m=0), "0,0,0", "do not determine"),
    ],
)
def test_poses_that_do_not_determine_the_mount_are_refused(sandbox, placement, seen, symmetry, words):
    assert words in refusal(sandbox, placement, samples(placement, seen, symmetry))


def test_common_mistakes_are_named(sandbox):
    assert "fixed and wrist were swapped" in refusal(sandbox, "fixed", samples("wrist", sightings()))
    w_first = samples(
        "fixed", sightings(), arm=lambda pose: text(pose[:3, 3], np.roll(turn(pose).as_quat(), 1))
    )
    assert "--pose-format wxyz" in refusal(sandbox, "fixed", w_first)


@pytest.mark.parametrize(
    "given, words",
    [
        ("0.1 0.2 0.3 10 20 30", "six numbers need --pose-format"),
        ("400 0 300 0 0 0 1", "--pose-format mm"),
        ("0.4 0 0.3 0 0 0 2", "no quaternion"),
        ("0.4 0 0.3 0 0 0 nan", "'nan' is not a number"),
        ("0,4;0;0,3;0;0;0;1", "with a point"),
        ("1 0 0 0 0 1 0 0 0 0 -1 0", "no matrix"),
        ("0.4 (0.1) 0.3 0 0 0 1", "'(0.1)' is not a number"),
        ("1 2 3", "has 7 numbers"),
        ("0 0 0 0 0 0 1 | 0 0 1 0 0 0 1 1,99,1", "as --save writes them"),
        pytest.param("1 " * 600, "too long", id="long"),
    ],
)
def test_a_bad_line_is_named_before_the_arm_moves(sandbox, given, words):
    poses = sandbox.new_path("poses")
    poses.write_text(f"x,y,z,qx,qy,qz,qw\r\n(0.4, 0, 0.3), (0, 0, 0, 1)\r{given}\n")
    message = refusal(sandbox, "fixed", "", "--poses", poses)
    assert words in message and f"{poses}, line 3" in message


def test_saved_samples_give_the_same_mount_and_are_never_overwritten(sandbox):
    saved, lines = sandbox.new_path("saved"), samples("wrist", sightings())
    fit = solve(sandbox, "wrist", lines, "--save", saved)
    assert "exists" in refusal(sandbox, "wrist", lines, "--save", saved)
    assert "another file" in refusal(sandbox, "wrist", "", "--poses", saved, "--save", saved, "--overwrite")
    again = solve(sandbox, "wrist", "", "--poses", saved, "--pose-format", "mm,rotvec")
    assert again["mount"] == pytest.approx(fit["mount"], abs=1e-5)


@contextlib.contextmanager
def start(sandbox, *arguments):
    with subprocess.Popen(
        [program("kinectctl"), "--timeout", str(DEADLINE_S), *map(str, arguments)],
        env=sandbox.env,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def give(process, given):
    process.stdin.write(f"{given}\n".encode())


def answer_of(process):
    return select.select([process.stdout], [], [], 0.001)[0] and process.stdout.readline().decode()


@pytest.fixture
def publisher(sandbox):
    with Publisher(sandbox) as made:
        yield made


def start_on(sandbox, publisher, *arguments):
    return start(sandbox, "--publish", publisher.endpoint, "calibrate", "fixed", "mug", *arguments)


def show(publisher, process, seen, labels=("mug",), meanwhile=lambda: None):
    """Publishes the object at that pose until kinectctl answers."""
    detections = detections_message(labels=labels)["detections"]
    for found in detections:
        found["box3d"].update(center=list(seen[:3, 3]), orientation=list(turn(seen).as_quat()))
    deadline_s = time.monotonic() + DEADLINE_S
    while not (answer := answer_of(process)):
        assert time.monotonic() < deadline_s
        meanwhile()
        publisher.send(next(SEQUENCE), detections=detections)
    return answer


FORMS = {
    "m,xyzw": lambda pose: "\ufeff" + line(pose).replace(",", ";") + "\r",
    "wxyz,mm": lambda pose: text(1000 * pose[:3, 3], np.roll(turn(pose).as_quat(), 1), separator="\t"),
    "rotvec": lambda pose: f"p[{text(pose[:3, 3], turn(pose).as_rotvec(), separator=', ')}]",
    "rpy-rad": lambda pose: text(pose[:3, 3], turn(pose).as_euler("xyz"), separator=" ") + " # a remark",
    "MM, RPY-DEG": lambda pose: text(1000 * pose[:3, 3], turn(pose).as_euler("xyz", degrees=True)),
    "mm,ypr-deg": lambda pose: text(1000 * pose[:3, 3], turn(pose).as_euler("ZYX", degrees=True)),
    "m": lambda pose: str(pose.tolist()),
    "mm": lambda pose: text(*pose[:3] * (1, 1, 1, 1000)),
    "xyzw": lambda pose: text(*pose.T),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_pose_gives_the_same_mount(sandbox, publisher, form):
    with start_on(sandbox, publisher, "--json", "--pose-format", form) as process:
        for seen in sightings(7):
            give(process, FORMS[form](arm_pose("fixed", seen)))
            assert json.loads(show(publisher, process, seen))["taken"]
        assert max(error_of(from_numbers(json.loads(process.communicate()[0])["optical"]))) < 0.02


def test_a_stream_of_poses_is_sampled_where_the_arm_rests(sandbox, publisher):
    with start_on(sandbox, publisher) as process:
        for number, seen in enumerate(sightings(7)):
            passing = [line(arm_pose("fixed", pose)) for pose in sightings(5, seed=number + 1)]
            resting = line(arm_pose("fixed", seen))
            give(process, "\n".join(passing))
            assert (
                show(publisher, process, seen, meanwhile=lambda: give(process, resting))
                == f"pose {number + 1}: taken\n"
            )
        process.send_signal(signal.SIGINT)
        assert b"residual of 7 poses: 0.0 mm" in process.stdout.read() and process.wait() == 0


def test_listed_poses_are_visited_one_enter_at_a_time(sandbox, publisher):
    poses = sandbox.new_path("poses")
    poses.write_text("".join(line(arm_pose("fixed", seen)) + "\n" for seen in sightings(7)))
    with start_on(sandbox, publisher, "--poses", poses) as process:
        for seen in sightings(7):
            give(process, "")
            assert "taken" in show(publisher, process, seen)
        assert b"residual of 7 poses: 0.0 mm" in process.communicate()[0]


def test_a_pose_that_cannot_be_used_is_answered_with_the_reason(sandbox, publisher):
    seen = sightings(1)[0]
    with start_on(sandbox, publisher, "--timeout", 1) as process:
        for labels, words in [(("mug", "mug"), "more than one"), ((), "not found")]:
            give(process, line(seen))
            assert words in show(publisher, process, seen, labels)
        give(process, f"{line(seen)} | {line(seen)} 1,1,1\n{line(seen)}")
        assert "there already" in show(publisher, process, seen)


def test_a_list_on_standard_input_is_not_taken_for_a_moving_arm(sandbox):
    daemon = table_daemon(sandbox)
    lines = "".join(line(pose) + "\n" for pose in sightings())
    done = daemon.ctl("--timeout", DEADLINE_S, "calibrate", "fixed", "carton", input=lines, check=False)
    assert done.returncode == 1 and "give a list with --poses" in done.stderr
    assert "crate" in daemon.ctl("calibrate", "fixed", "crate", input=lines, check=False).stderr


def rest_at(stop, daemon, messages, process):
    """Steps the simulator through the frames in which its arm rests there, until kinectctl answers. It need
    not, as the object may be hard to see from there."""
    for step in range(10 * STOP_FRAMES):
        frame = stop * STOP_FRAMES + step % STOP_FRAMES
        if step % STOP_FRAMES == 0:
            daemon.ask("seek", seconds=frame / 30)
        daemon.ask("step")
        messages.receive(where=lambda message: frame <= message["frame"] < (stop + 1) * STOP_FRAMES)
        if answer_of(process):
            return


@pytest.mark.heavy
@pytest.mark.parametrize(
    "placement, label",
    [
        ("fixed", "carton"),
        ("fixed", "bottle"),
        ("wrist", "teapot"),
        pytest.param("wrist", "mug", marks=pytest.mark.long),
    ],
)
def test_fifteen_poses_give_the_mount_within_3_mm_and_a_third_of_a_degree(sandbox, placement, label):
    source = f"simulator:{label},{'arm' if placement == 'fixed' else 'wrist'}"
    daemon = table_daemon(sandbox, "--labels", label, "--threads", 1, source=source)
    messages = daemon.subscribe("detections.objects")
    messages.receive()
    daemon.ask("pause")
    with start(
        sandbox, "--runtime-dir", daemon.runtime_dir, "calibrate", placement, label, "--json"
    ) as process:
        for stop in range(STOPS):
            things = truth_of(sandbox, source + ",64x48", stop * STOP_FRAMES / 30)[1]
            [seen] = [from_message(thing["pose"]) for thing in things if thing["label"] == label]
            give(process, line(arm_pose(placement, seen)))
            rest_at(stop, daemon, messages, process)
        process.send_signal(signal.SIGINT)
        fit = json.loads(process.stdout.read().splitlines()[-1])

    # As the daemon understands the setting.
    daemon.ctl("set", "mount", text(fit["mount"]))
    daemon.ask("resume")
    mount = messages.receive(where=lambda message: "base" in message)["base"]["camera"]
    error_mm, error_deg = error_of(from_message(mount))
    print(f"{placement}, {label}: {error_mm:.2f} mm, {error_deg:.3f} degrees;", len(fit["poses"]), "poses")
    assert error_mm < 3 and error_deg < 0.3
