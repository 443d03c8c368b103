"""kinectd-ros2 against Fast DDS, with rosbags as a second reader of the same bytes."""

import json
import re
import signal
import subprocess
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bags
from client_rig import (
    OBJECTS,
    Publisher,
    detections_message,
    fed_daemon,
    scene_frames,
    sighted,
    table,
    table_daemon,
)
from harness import BUILD, DEADLINE_S, json_lines, wait_until
from peers import PEERS, SCRIPTS, install
from ros2_rig import BRIDGE, Graph, camera_messages, decoded, ros_type, rosbags, send_until
from stored import new_mcap, random_frames, write_scene

import kinectd

pytestmark = pytest.mark.heavy

BOXES, TF = "vision_msgs/msg/Detection3DArray", "tf2_msgs/msg/TFMessage"
DIAGNOSTICS, GRAPH = "diagnostic_msgs/msg/DiagnosticArray", "rmw_dds_common/msg/ParticipantEntitiesInfo"
CAMERA = "--depth-topic", bags.DEPTH, "--colour-topic", bags.COLOUR


@pytest.fixture
def graph(sandbox):
    with Graph(sandbox) as made:
        yield made


def numbers(members):
    return [members[axis] for axis in "xyzw" if axis in members]


def links_of(message):
    return {link["child_frame_id"]: link for link in message["transforms"]}


def moved(link, point):
    motion = link["transform"]
    return Rotation.from_quat(numbers(motion["rotation"])).apply(point) + numbers(motion["translation"])


def idle_fed_daemon(sandbox, *arguments):
    return sandbox.daemon("--source", "feed", "--detectors", "none", *arguments)


def test_fast_dds_finds_the_node_and_reads_every_topic(sandbox, graph):
    daemon = table_daemon(
        sandbox,
        "--mount",
        "1,2,3,0,0,90",
        source="simulator:still,160x120",
        detectors="objects,furniture,unknown",
    )
    graph.bridge(daemon.runtime_dir, "--images", "--points", "--namespace", "robot", ROS_DOMAIN_ID="7")
    peer = graph.peer(domain=7)
    peer.subscribe("ros_discovery_info", GRAPH, "latched")
    [entities] = decoded(peer.wait("ros_discovery_info")[:1], "humble")
    [node], [participant] = entities["node_entities_info_seq"], peer.heard("participant")
    assert (node["node_namespace"], node["node_name"]) == ("/robot", "kinectd")
    assert (entities["gid"]["data"], participant["user_data"]) == (
        participant["guid"] + "00" * 8,
        "enclave=/;",
    )

    writers = peer.wait(None, "publisher", len(node["writer_gid_seq"]) + 1)
    hashes = json.loads(rosbags("hashes"))
    assert all(one["user_data"] == f"typehash={hashes[ros_type(one['type'])]};" for one in writers)
    writers = {one["topic"].removeprefix("rt"): one for one in writers if one["topic"].startswith("rt/")}
    assert {gid["data"][:32] for gid in node["writer_gid_seq"]} == {one["guid"] for one in writers.values()}
    for topic, writer in writers.items():
        peer.subscribe(topic, ros_type(writer["type"]), writer["qos"])
    samples = {topic: peer.wait(topic)[0] for topic in writers}
    daemon.ask("pause")
    assert len(samples) == 23 and all(sample["whole"] for sample in samples.values())
    read = dict(zip((topic.removeprefix("/robot/kinectd/") for topic in samples), decoded(samples.values())))

    # This subscriber joined long after the one message on /tf_static.
    links = links_of(read["/tf_static"])
    assert (
        links["kinect_link"]["header"]["frame_id"] == "base_link"
        and writers["/tf_static"]["qos"] == "latched"
    )
    assert moved(
        links["kinect_link"], moved(links["kinect_rgb_optical_frame"], [0.1, 0.2, 0.3])
    ) == pytest.approx([1.1, 2.3, 2.8], abs=1e-5)
    [status] = read["/diagnostics"]["status"]
    assert (status["name"], status["level"]) == ("/robot/kinectd", 1) and "live" in status["message"]
    depth_mm = np.frombuffer(bytes.fromhex(read["depth/image_raw"]["data"]), "<u2").reshape(120, 160)
    cloud = np.frombuffer(bytes.fromhex(read["points"]["data"]), "<f4").reshape(120, 160, 4)
    assert np.nanmedian(abs(cloud[..., 2] - depth_mm / 1000)) < 0.05 and np.isnan(cloud[..., 2]).any()
    assert [field["name"] for field in read["points"]["fields"]] == ["x", "y", "z", "rgb"]


def test_boxes_markers_and_tf_say_what_the_daemon_said(sandbox, graph):
    peer = graph.peer()
    for topic, name in {
        "boxes": BOXES,
        "boxes2d": "vision_msgs/msg/Detection2DArray",
        "markers": "visualization_msgs/msg/MarkerArray",
    }.items():
        peer.subscribe(f"/kinectd/{topic}/objects", name, "best")
    peer.subscribe("/kinectd/boxes/world", BOXES)
    peer.subscribe("/tf", TF)
    with Publisher(sandbox) as publisher:
        graph.bridge(sandbox.folder, "--publish", publisher.endpoint)
        [found] = detections_message(labels=["red mug"])["detections"]
        found |= {"covariance": list(range(36)), "last_seen": {"sec": 1, "nanosec": 0}, "seen_by": "objects"}
        world = {
            "frame_id": "map",
            "odometry": "depth",
            "epoch": 0,
            "camera": {"position": [1, 2, 3], "orientation": [0, 0, 0, 1]},
        }
        topics = [
            f"/kinectd/{kind}"
            for kind in ("boxes/objects", "boxes2d/objects", "markers/objects", "boxes/world")
        ]

        def publish():
            publisher.send(time.time_ns() // 1000, labels=[], quality="no_depth")
            for detector in "objects", "world":
                publisher.send(time.time_ns() // 1000, detector=detector, detections=[found], world=world)
            return all(len(peer.heard("sample", topic)) > 3 for topic in [*topics, "/tf"])

        wait_until(publish)
    boxes, flat, markers, remembered = (decoded(peer.wait(topic)) for topic in topics)
    assert all(message["detections"] for message in boxes + flat), "blindness passed for an empty room"
    [box], [rectangle] = boxes[0]["detections"], flat[0]["detections"]
    [result] = box["results"]
    assert (result["hypothesis"]["class_id"], result["hypothesis"]["score"], box["id"]) == (
        "red mug",
        0.9,
        "1",
    )
    assert numbers(result["pose"]["pose"]["orientation"]) == found["pose"]["orientation"]
    assert result["pose"]["covariance"] == found["covariance"]
    assert (
        numbers(box["bbox"]["size"]) == found["box3d"]["size"] and boxes[0]["header"]["frame_id"] == "optical"
    )
    assert (
        numbers(rectangle["bbox"]["center"]["position"]) == [328.5, 178]
        and rectangle["bbox"]["size_x"] == 113
    )
    assert {message["markers"][-1]["text"] for message in markers} == {"", "red mug"}
    links = {name: link for message in decoded(peer.wait("/tf")) for name, link in links_of(message).items()}
    assert list(moved(links["kinectd_red_mug_1"], [0, 0, 0])) == found["smoothed"]["position"]
    assert list(moved(links[remembered[0]["header"]["frame_id"]], [1, 2, 3])) == [0, 0, 0]
    assert not [one for one in peer.heard("publisher") if "sensor_msgs" in one["type"]]


def test_the_graph_is_told_in_the_form_of_the_nodes_that_are_heard(sandbox, graph):
    graph.bridge(sandbox.folder)
    peer = graph.peer()
    peer.subscribe("ros_discovery_info", GRAPH, "latched")
    peer.wait("ros_discovery_info")
    jazzy = bags.Cdr().put("B", *range(16)).put("I", 1).text("/").text("talker").put("I", 0, 0)
    peer.send(jazzy.message("ros_discovery_info", 0, GRAPH), qos="latched")
    ours = wait_until(
        lambda: [
            sample
            for sample in peer.wait("ros_discovery_info")
            if sample["whole"] and b"kinectd".hex() in sample["cdr"]
        ]
    )
    assert decoded(ours)[0]["gid"]["data"] == peer.heard("participant")[0]["guid"]


def test_any_side_may_start_first_or_restart(sandbox, graph):
    runtime_dir, topic = sandbox.new_path("run"), "/kinectd/boxes/objects"
    peer = graph.peer()
    peer.subscribe("/diagnostics", DIAGNOSTICS)
    peer.subscribe(topic, BOXES)
    bridge = graph.bridge(runtime_dir, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    [status] = decoded(peer.wait("/diagnostics"))[0]["status"]
    assert status["level"] == 2 and "no daemon answers" in status["message"]

    def await_boxes(peer):
        peer.events.clear()
        peer.wait_decoded(
            topic,
            lambda boxes: {one["results"][0]["hypothesis"]["class_id"] for one in boxes["detections"]}
            & set(OBJECTS),
        )

    for publish in "first", "second":
        daemon = table_daemon(sandbox, runtime_dir=runtime_dir, publish=f"ipc://{sandbox.folder}/{publish}")
        await_boxes(peer)
        if publish == "first":
            daemon.stop()
    bridge.__exit__()
    assert bridge.process.returncode == 0
    graph.bridge(runtime_dir, ROS_LOCALHOST_ONLY="1")
    await_boxes(peer)
    peer.process.send_signal(signal.SIGSTOP)  # a reliable subscriber that hangs holds up no other
    later = graph.peer()
    later.subscribe(topic, BOXES)
    later.wait(topic, count=30)
    peer.process.kill()


def test_discovery_is_confined_as_the_variables_say(sandbox, graph):
    peer = graph.peer()
    graph.bridge(sandbox.folder, "--node", "off", ROS_AUTOMATIC_DISCOVERY_RANGE="OFF")
    graph.bridge(sandbox.folder, "--node", "elsewhere", ROS_DOMAIN_ID="1")
    graph.bridge(sandbox.folder, "--node", "heard", ROS_STATIC_PEERS="127.0.0.1; localhost")
    peer.wait("/heard/boxes/objects", "publisher")
    assert {one["topic"] for one in peer.heard("publisher") if "boxes/objects" in one["topic"]} == {
        "rt/heard/boxes/objects"
    }
    for arguments, env, cause in [
        ([], {"ROS_DOMAIN_ID": "233"}, "ROS_DOMAIN_ID"),
        ([], {"ROS_LOCALHOST_ONLY": "true"}, "0 or 1"),
        ([], {"ROS_AUTOMATIC_DISCOVERY_RANGE": "localhost"}, "LOCALHOST"),
        ([], {"ROS_STATIC_PEERS": "a,b"}, "ROS_STATIC_PEERS"),
        ([], {"ROS_SECURITY_ENABLE": "true"}, "encrypt"),
        (["--namespace", "a//b"], {}, "a//b"),
        (["--node", "2nd"], {}, "2nd"),
        (["--depth-topic", "/depth-raw"], {}, "depth-raw"),
        (["--colour-topic", "/rgb"], {}, "--depth-topic"),
    ]:
        bridge = graph.bridge(sandbox.folder, *arguments, wait=False, **env)
        assert bridge.process.wait(DEADLINE_S) == 2 and cause in bridge.log.read_text()


@pytest.mark.parametrize("size", ["640x480", "1280x720"])
def test_published_frames_give_the_detections_of_the_same_frames_in_a_folder(sandbox, graph, size):
    _, [frame] = scene_frames(sandbox, size)
    frame.up = None  # the topics carry no gravity
    folder = write_scene(sandbox.new_path("scene"), [frame])
    [expected] = sandbox.detect(folder, "--models", table().models, "--detectors", "objects", "--stills")
    daemon, peer = fed_daemon(sandbox), graph.peer()
    graph.bridge(daemon.runtime_dir, *CAMERA)
    subscriber = daemon.subscribe("detections.objects")

    def matches():
        got = subscriber.poll(0.1)
        return got and sighted(got[1]) == sighted(expected) and got[1]

    message = send_until(peer, camera_messages(frame), matches)
    assert sighted(expected) and (message["sensor"], message["frame_id"]) == (bags.DEPTH, "camera")
    # A reliable publisher is followed reliably.
    wait_until(lambda: peer.heard("subscriber", bags.COLOUR)[-1]["qos"] == "reliable")


def test_unregistered_depth_and_compressed_colour_are_joined_and_posed_by_tf(sandbox, graph):
    daemon, peer = idle_fed_daemon(sandbox), graph.peer()
    graph.bridge(
        daemon.runtime_dir,
        "--depth-topic",
        bags.DEPTH,
        "--colour-topic",
        bags.COLOUR + "/compressed",
        "--world-frame",
        "odom",
    )
    [frame] = random_frames(1, 64, 48)
    metres = np.full((48, 64), 2, "<f4")
    metres[:, :32] = np.nan
    peer.send(bags.transform("/tf_static", 0, "camera", "infrared", (0.25, 0, 0.5)), qos="latched")
    frames = sandbox.subscribe(daemon.frames, "frames.raw")

    def attempt():
        stamp_ns = time.time_ns()
        for message in (
            bags.calibration(frame, frame_id="infrared"),
            bags.calibration(frame, bags.COLOUR),
            bags.image(bags.DEPTH, 0, metres, "32FC1", "infrared"),
        ):
            peer.send(message, stamp_ns, "best")
        peer.send(
            bags.compressed_image(bags.COLOUR + "/compressed", 0, bags.encoded(frame.rgb, "PNG"), "png"),
            stamp_ns + 5_000_000,
            "best",
        )
        for offset_ns, x in (-10_000_000, 1), (10_000_000, 1.02):
            peer.send(bags.transform("/tf", stamp_ns + offset_ns, "odom", "camera", (x, 0, 0)))
        time.sleep(0.03)  # so that the next attempt's transforms are later than these
        got = frames.poll(0.1)
        pose = got and "colour" in got[1] and got[1].get("camera_to_world")
        # Until the second transform arrives, the link has never moved and its first pose holds.
        return pose and pose["position"] != [1, 0, 0] and got

    _, header, pixels = wait_until(attempt)
    assert header["camera_to_world"]["position"] == pytest.approx([1.01, 0, 0], abs=1e-4)
    assert pixels[-frame.rgb.nbytes:] == frame.rgb.tobytes() and header["frame_id"] == "camera"
    row = np.frombuffer(pixels[: 64 * 48 * 2], "<u2").reshape(48, 64)[24]
    assert set(row) == {0, 2500} and np.flatnonzero(row)[0] == 37  # 32 + 48 * 0.25 / 2.5, rounded


def test_the_pose_of_the_daemons_own_camera_comes_from_tf(sandbox, graph):
    daemon, peer = idle_fed_daemon(sandbox, "--mount", "0,0,1,0,0,0"), graph.peer()
    graph.bridge(daemon.runtime_dir, "--world-frame", "odom")
    frames, [frame] = sandbox.subscribe(daemon.frames, "frames.raw"), random_frames(1)

    def attempt():
        peer.send(bags.transform("/tf", time.time_ns(), "odom", "base_link", (5, 6, 0)))
        time.sleep(0.02)
        feeder.send(frame.depth_mm, None, frame.intrinsics)
        got = frames.poll(0.1)
        return got and got[1].get("camera_to_world")

    with kinectd.Feeder(kinectd.Address(runtime_dir=daemon.runtime_dir)) as feeder:
        pose = wait_until(attempt)
    assert pose["position"] == pytest.approx([5, 6, 1], abs=1e-4) and pose["frame_id"] == "odom"


def test_a_stalled_or_malformed_publisher_harms_nothing_and_is_named(sandbox, graph):
    daemon, peer = idle_fed_daemon(sandbox), graph.peer()
    graph.bridge(daemon.runtime_dir, "--depth-topic", bags.DEPTH)
    [frame] = random_frames(1)
    good = bags.raw_depth(frame)

    def says(words):
        return lambda: words in daemon.status()["reason"]

    wait_until(says(f"no images on {bags.DEPTH}: nobody publishes it"))
    send_until(peer, [good], says("CameraInfo"))
    send_until(
        peer,
        [bags.image(bags.DEPTH, 0, frame.rgb, "rgb8")],
        says(f"{bags.DEPTH}: an image encoded as 'rgb8'"),
    )
    wait_until(lambda: peer.send(good._replace(data=good.data[:100]), raw=True) or says("damaged")())
    assert daemon.status()["capture"]["frames"] == 0
    send_until(peer, [bags.calibration(frame), good], lambda: daemon.status()["state"] == "streaming")
    daemon.wait_status(
        lambda status: status["state"] == "waiting" and "publisher has stalled" in status["reason"]
    )


def test_colour_on_another_clock_is_named(sandbox, graph):
    daemon, peer = idle_fed_daemon(sandbox), graph.peer()
    graph.bridge(daemon.runtime_dir, *CAMERA)
    [frame] = random_frames(1)

    def is_named():
        peer.send(bags.raw_colour(frame))
        status = daemon.status()
        return status["state"] == "streaming" and "frames lack colour" in status["reason"]

    send_until(peer, [bags.calibration(frame), bags.raw_depth(frame)], is_named)


def test_a_recording_has_the_mount_and_the_cameras_pose_in_tf(sandbox):
    recording, [frame] = new_mcap(sandbox), random_frames(1)
    daemon = idle_fed_daemon(sandbox, "--mount", "1,2,3,0,0,90", "--record", recording, "--record-reserve", 0)
    turn = Rotation.from_rotvec([0.3, -0.2, 0.5])
    with kinectd.Feeder(kinectd.Address(runtime_dir=daemon.runtime_dir)) as feeder:
        feeder.send(frame.depth_mm, None, frame.intrinsics, camera_to_world=((7, 8, 9), turn.as_quat()))
    daemon.wait_status(lambda status: status["recording"]["frames"])
    daemon.stop()
    install("rosbags")
    read = subprocess.check_output(
        [PEERS / "rosbags/bin/python", SCRIPTS / "rosbags_peer.py", "read", recording]
    )
    [links] = [links_of(message) for message in json_lines(read) if message["topic"] == "/tf"]
    point = [0.1, 0.2, 0.3]
    in_base = moved(links["kinect_link"], moved(links["kinect_rgb_optical_frame"], point))
    assert in_base == pytest.approx([1.1, 2.3, 2.8], abs=1e-5)
    assert moved(links["base_link"], in_base) == pytest.approx(turn.apply(point) + (7, 8, 9), abs=1e-5)


@pytest.mark.skipif(not BRIDGE.exists(), reason="built without Cyclone DDS")
def test_the_unit_is_sound_and_the_manual_has_every_option(sandbox):
    def output(*command):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0 and not done.stderr, done
        return done.stdout

    unit = sandbox.folder / "kinectd-ros2.service"
    unit.write_text(
        re.sub(r"ExecStart=\S+", f"ExecStart={BRIDGE}", (BUILD / "systemd" / unit.name).read_text())
    )
    output("systemd-analyze", "verify", "--man=no", unit)
    manual = output("groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "packaging/kinectd-ros2.1")
    options = re.findall(r"^  (--[\w-]+)", output(BRIDGE, "--help"), re.MULTILINE)
    assert options and set(options) <= set(manual.split())
