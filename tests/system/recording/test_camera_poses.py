"""Camera poses and gravity from bags and folders, and through recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bags
from containers import write_ros1
from stored import (
    NS_PER_S,
    PERIOD_NS,
    START_NS,
    corner_view,
    frames_and_log,
    frames_of,
    info,
    new_mcap,
    pose_of,
    seconds,
    write_scene,
    write_tum,
)

MS = 1_000_000
MOUNT = Rotation.from_euler("y", 30, degrees=True) * Rotation.from_quat(bags.LEVEL)


def body_at(stamp_ns):
    """It drives and turns at even speeds, so interpolation is exact."""
    time_s = (stamp_ns - START_NS) / NS_PER_S
    return Rotation.from_euler("z", 0.3 + 0.4 * time_s), np.array([0.5 * time_s, -0.2 * time_s, 0])


def camera_at(stamp_ns):
    turn, position = body_at(stamp_ns)
    return turn * MOUNT, position + turn.apply([0.1, 0, 1])


FRAMES = [corner_view(camera_at(START_NS + n * PERIOD_NS)[0].as_matrix(), n) for n in range(30)]
POSE_STAMPS = range(START_NS - 40 * MS, START_NS + 1100 * MS, 70 * MS)


def assert_poses(frames, count=len(FRAMES)):
    assert len(frames) == count
    for frame in frames:
        (rotation, position), (turn, true_position) = pose_of(frame), camera_at(frame.stamp_ns)
        assert abs(rotation - turn.as_matrix()).max() < 1e-4 and abs(position - true_position).max() < 1e-3
        assert frame.up == pytest.approx(turn.inv().apply([0, 0, 1]), abs=1e-4)


def robot_bag(sandbox, write=bags.write, lag_ns=0, skew_ns=0, root="odom", moves=True):
    messages = [bags.transform("/tf_static", POSE_STAMPS[0], "base", "camera", (0.1, 0, 1), MOUNT.as_quat())]
    for number, stamp_ns in enumerate(POSE_STAMPS):
        turn, position = body_at(stamp_ns if moves else START_NS)
        quaternion = turn.as_quat() * (-1 if moves and number % 2 else 1)
        link = bags.transform("/tf", stamp_ns + skew_ns, root, "base", position, quaternion)
        messages.append(link._replace(log_ns=stamp_ns + lag_ns))
    messages += bags.messages_of(FRAMES, bags.calibration, bags.raw_depth)
    return write(new_mcap(sandbox), sorted(messages, key=lambda message: message.log_ns))


@pytest.mark.parametrize(
    "options", [{}, {"write": write_ros1}, {"lag_ns": 300 * MS}, {"skew_ns": -1000 * NS_PER_S}]
)
def test_a_bags_transforms_give_each_frames_pose(sandbox, options):
    bag = robot_bag(sandbox, **options)
    frames = frames_of(sandbox, bag)
    assert_poses(frames)
    assert (frames[0].entry["frame_id"], frames[0].entry["world_frame_id"]) == ("camera", "odom")
    assert_poses(frames_of(sandbox, bag, "--start", 0.7), 9)


def test_links_that_never_move_are_no_odometry(sandbox):
    assert info(sandbox, robot_bag(sandbox, root="camera_link", moves=False))["with_pose"] == 0
    assert info(sandbox, robot_bag(sandbox, root="odom", moves=False))["with_pose"] == len(FRAMES)
    assert info(sandbox, robot_bag(sandbox, root="arm_base"))["with_pose"] == len(FRAMES)


def test_poses_survive_recordings_and_folders_bit_for_bit(sandbox):
    folder, recording = sandbox.new_path("scene"), new_mcap(sandbox)
    sandbox.run("kinectlab", "convert", robot_bag(sandbox), folder)
    sandbox.run("kinectlab", "convert", folder, recording)
    entries = list(json.loads((folder / "scene_camera.json").read_text()).values())
    assert [frame.entry for frame in frames_of(sandbox, recording)] == entries


def test_tums_ground_truth_gives_poses_where_it_has_no_gap(sandbox):
    pictured = [replace(frame, rgb=np.zeros((*frame.depth_mm.shape, 3), np.uint8)) for frame in FRAMES]
    folder, options = write_tum(sandbox.new_path("tum"), pictured), ("--intrinsics", "80,80,40,30")
    lines = [
        " ".join([seconds(stamp_ns), *map(str, [*camera_at(stamp_ns)[1], *camera_at(stamp_ns)[0].as_quat()])])
        for stamp_ns in POSE_STAMPS
    ]
    truth = folder / "groundtruth.txt"
    truth.write_bytes("\r\n".join(["\ufeff# time", *lines[::-1], "1" + " nan" * 7]).encode())
    assert_poses(frames_of(sandbox, folder, *options))
    truth.write_text("\n".join(lines[:3] + lines[13:]))
    assert_poses([frame for frame in frames_of(sandbox, folder, *options) if pose_of(frame)], 7)
    truth.write_text("a remark\n")
    frames, log = frames_and_log(sandbox, folder, *options)
    assert "groundtruth.txt: line 1" in log and len(frames) == len(FRAMES) and not pose_of(frames[0])


@pytest.mark.parametrize(
    "world_turn_deg, roll_deg",
    [((0, 0, 70), 0), ((0, 0, 0), 90), ((0, 0, 0), 180), ((180, 0, 0), 0), ((90, 0, 0), 0), ((-90, 0, 0), 0),
     ((0, 90, 0), 0), ((25, 30, 0), 0)],
)
def test_a_scenes_z_is_up_only_if_the_depth_agrees(sandbox, world_turn_deg, roll_deg):
    camera = camera_at(START_NS)[0] * Rotation.from_euler("z", roll_deg, degrees=True)
    scene = write_scene(sandbox.new_path("scene"), [corner_view(camera.as_matrix())])
    to_world = Rotation.from_euler("xyz", world_turn_deg, degrees=True) * camera
    cameras = json.loads((scene / "scene_camera.json").read_text())
    cameras["0"].update(cam_R_w2c=to_world.inv().as_matrix().ravel().tolist(), cam_t_w2c=[0, 0, 0])
    (scene / "scene_camera.json").write_text(json.dumps(cameras))
    (frame,), log = frames_and_log(sandbox, scene)
    assert pose_of(frame)[0] == pytest.approx(to_world.as_matrix(), abs=1e-6)
    if any(world_turn_deg[:2]):
        assert frame.up is None and "z is up" in log
    else:
        assert frame.up == pytest.approx(camera.inv().apply([0, 0, 1]), abs=1e-6) and log == ""
