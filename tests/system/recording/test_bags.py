"""Other people's ROS bags as a source."""

import io
import struct
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from PIL import Image

import bags
from bags import COLOUR, DEPTH, calibration, messages_of, raw_colour, raw_depth
from stored import (
    PERIOD_NS,
    START_NS,
    Frame,
    assert_same_frames,
    assert_same_pixels,
    frames_and_log,
    frames_of,
    info,
    matrix,
    new_mcap,
    random_frames,
    refusal_of,
)

FRAMES = random_frames()
MS = 1_000_000


def bag_of(sandbox, messages, **options):
    return bags.write(new_mcap(sandbox), messages, **options)


@pytest.mark.parametrize(
    "indexed, summary, per_chunk",
    [
        (True, True, 1),
        (True, True, 4),
        (True, True, 100),
        (True, False, 2),
        (False, True, 4),
        (False, False, 4),
        (False, True, 0),
        (False, False, 0),
    ],
)
def test_every_layout_of_the_container_is_read(sandbox, indexed, summary, per_chunk):
    private = bags.record(0x80, b"of another program")
    bag = bag_of(
        sandbox, messages_of(FRAMES), indexed=indexed, summary=summary, per_chunk=per_chunk, extra=private
    )
    assert_same_frames(frames_of(sandbox, bag), FRAMES)
    assert_same_frames(frames_of(sandbox, bag, "--start", 0.066, "--end", 0.15), FRAMES[2:5])


def test_topics_may_be_written_one_after_another(sandbox):
    frames = random_frames(70, 8, 6)
    assert_same_frames(frames_of(sandbox, bag_of(sandbox, sorted(messages_of(frames)))), frames)


def test_a_seek_finds_its_frame_among_thousands_of_chunks(sandbox):
    frames = random_frames(1500, 4, 4)
    bag = bag_of(sandbox, messages_of(frames), per_chunk=1)
    assert_same_frames(frames_of(sandbox, bag, "--start", 41.1, "--end", 41.2), frames[1233:1236])


def inverse_depth(frame, encode, codec, a=10100.0, b=-1009.0):
    inverse = np.where(frame.depth_mm > 0, np.rint(a * 1000 / np.maximum(frame.depth_mm, 1) + b), 0)
    data, topic = struct.pack("<iff", 0, a, b) + encode(inverse.astype("<u2")), DEPTH + "/compressedDepth"
    return bags.compressed_image(topic, frame.stamp_ns, data, "32FC1; compressedDepth" + codec)


@pytest.mark.parametrize(
    "depth, tolerance_mm",
    [
        (partial(raw_depth, padding=6, order=">"), 0),
        (bags.rvl_depth, 0),
        (lambda f: bags.image(DEPTH, f.stamp_ns, f.depth_mm / 1000, "64FC1"), 0),
        (partial(inverse_depth, encode=bags.rvl, codec=" rvl"), 2),
        (partial(inverse_depth, encode=partial(bags.encoded, kind="PNG"), codec=""), 2),
        (lambda f: bags.image(DEPTH, f.stamp_ns, f.depth_mm.astype(">u2"), "mono16"), 0),
        (
            lambda f: bags.image(
                DEPTH, f.stamp_ns, np.where(f.depth_mm, f.depth_mm / 1000, np.nan).astype("<f4"), "32FC1"
            ),
            0,
        ),
        (
            lambda f: bags.image(
                DEPTH, f.stamp_ns, np.where(f.depth_mm, f.depth_mm / 1000, np.inf).astype(">f4"), "32FC1"
            ),
            0,
        ),
        (
            lambda f: bags.compressed_image(
                DEPTH + "/compressedDepth",
                f.stamp_ns,
                bytes(12) + bags.encoded(f.depth_mm, "PNG"),
                "16UC1; compressedDepth png",
            ),
            0,
        ),
    ],
)
def test_encodings_of_depth(sandbox, depth, tolerance_mm):
    got = frames_of(sandbox, bag_of(sandbox, messages_of(FRAMES, calibration, depth)))
    assert len(got) == len(FRAMES) and got[0].rgb is None and got[0].intrinsics == FRAMES[0].intrinsics
    assert (
        max(abs(ours.depth_mm.astype(int) - theirs.depth_mm).max() for ours, theirs in zip(got, FRAMES))
        <= tolerance_mm
    )


@pytest.mark.parametrize(
    "colour",
    [
        partial(raw_colour, padding=3),
        lambda f: bags.image(COLOUR, f.stamp_ns, f.rgb[..., ::-1], "bgr8"),
        lambda f: bags.image(COLOUR, f.stamp_ns, f.rgb[..., [2, 1, 0, 0]], "bgra8"),
        lambda f: bags.image(COLOUR, f.stamp_ns, f.rgb[..., ::-1].astype("<u2") * 256 + 9, "bgr16"),
        lambda f: bags.compressed_image(
            COLOUR + "/compressed", f.stamp_ns, bags.encoded(f.rgb, "PNG"), "rgb8; png compressed bgr8"
        ),
        lambda f: bags.compressed_image(
            COLOUR + "/compressed",
            f.stamp_ns,
            bags.encoded(f.rgb[..., ::-1], "PNG"),
            "rgb8; png compressed rgb8",
        ),
    ],
)
def test_encodings_of_colour(sandbox, colour):
    assert_same_frames(
        frames_of(sandbox, bag_of(sandbox, messages_of(FRAMES, calibration, raw_depth, colour))), FRAMES
    )


def colour_of(sandbox, message):
    messages = messages_of(FRAMES[:1], calibration, raw_depth) + [message]
    return frames_of(sandbox, bag_of(sandbox, messages))[0].rgb


@pytest.mark.parametrize("order, opencv", [("rggb", "BG"), ("grbg", "GB"), ("gbrg", "GR"), ("bggr", "RG")])
def test_bayer_colour_is_opencvs(sandbox, order, opencv):
    mosaic = bags.mosaic(FRAMES[0].rgb, order)
    wanted = cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{opencv}2RGB")).astype(int)
    png = bags.encoded(mosaic, "PNG")
    for message in (
        bags.image(COLOUR, START_NS, mosaic, f"bayer_{order}8", padding=5),
        bags.image(COLOUR, START_NS, (mosaic.astype(int) * 256).astype(">u2"), f"bayer_{order}16"),
        bags.compressed_image(COLOUR + "/compressed", START_NS, png, f"bayer_{order}8; png compressed "),
    ):
        assert abs(colour_of(sandbox, message) - wanted)[1:-1, 1:-1].max() <= 1


@pytest.mark.parametrize(
    "encoding, opencv", [("yuv422", "UYVY"), ("yuv422_yuy2", "YUY2"), ("nv12", "NV12"), ("nv21", "NV21")]
)
def test_yuv_colour_is_opencvs(sandbox, encoding, opencv):
    height, width = FRAMES[0].depth_mm.shape
    shape = (height * 3 // 2, width) if "nv" in encoding else (height, width, 2)
    samples = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    cdr = bags.Cdr().header(START_NS, "camera").put("I", height, width).text(encoding).put("B", 0)
    cdr.put("I", samples[0].size).blob(samples.tobytes())
    wanted = cv2.cvtColor(samples, getattr(cv2, f"COLOR_YUV2RGB_{opencv}")).astype(int)
    assert abs(colour_of(sandbox, cdr.message(COLOUR, START_NS, "sensor_msgs/msg/Image")) - wanted).max() <= 1


@pytest.mark.parametrize(
    "model, lens",
    [
        ("plumb_bob", (-0.25, 0.1, 0.01, -0.02, 0.01)),
        ("rational_polynomial", (5.2, 3.4, 0, 0, 0.17, 5.53, 5.1, 0.92)),
        ("equidistant", (0.05, -0.02, 0.01, 0)),
    ],
)
def test_a_lens_is_undone_as_opencv_undoes_it(sandbox, model, lens):
    frame = random_frames(1, 160, 120)[0]
    k = np.reshape(matrix(frame.intrinsics), (3, 3))
    library = cv2.fisheye if model == "equidistant" else cv2
    places = library.initUndistortRectifyMap(k, np.array(lens), np.eye(3), k, (160, 120), cv2.CV_32FC1)
    bent = partial(calibration, lens=lens, model=model)
    (got,) = frames_of(sandbox, bag_of(sandbox, messages_of([frame], bent, raw_depth, raw_colour)))
    assert got.intrinsics == frame.intrinsics
    assert (got.depth_mm == cv2.remap(frame.depth_mm, *places, cv2.INTER_NEAREST)).mean() > 0.98
    assert abs(got.rgb.astype(int) - cv2.remap(frame.rgb, *places, cv2.INTER_LINEAR)).mean() < 1.5


def test_jpeg_colour(sandbox):
    jpeg = bags.encoded(FRAMES[0].rgb, "JPEG", subsampling=0)
    colour = bags.compressed_image(COLOUR + "/compressed", START_NS, jpeg, "jpeg")
    got = frames_of(sandbox, bag_of(sandbox, messages_of(FRAMES[:1], calibration, raw_depth) + [colour]))
    assert_same_pixels(got, [replace(FRAMES[0], rgb=np.array(Image.open(io.BytesIO(jpeg))))])


def test_a_bag_folder_plays_its_files_in_the_order_of_time(sandbox):
    folder = sandbox.new_path("bag é")
    folder.mkdir()
    messages = [calibration(FRAMES[0])] + messages_of(FRAMES, raw_depth, raw_colour)
    for number, first in (2, 0), (9, 4), (10, 8):  # each cut parts a depth image from its colour
        bags.write(folder / f"bag_{number}.mcap", messages[first:first + (4 if number < 10 else 9)])
    assert_same_frames(frames_of(sandbox, folder), FRAMES)
    assert_same_frames(frames_of(sandbox, folder, "--start", 0.13), FRAMES[4:])
    (folder / "bag_11.mcap").touch()
    frames, log = frames_and_log(sandbox, folder)
    assert len(frames) == len(FRAMES) and "bag_11.mcap" in log and "empty" in log


def test_colour_is_paired_by_capture_time_however_late_it_was_logged(sandbox):
    frames = random_frames(12)
    colour = [
        raw_colour(replace(frame, stamp_ns=frame.stamp_ns - 9 * MS), lag_ns=150 * MS)
        for frame in frames[:4] + frames[9:]
    ]
    messages = sorted(
        messages_of(frames, calibration, raw_depth) + colour, key=lambda message: message.log_ns
    )
    partners = {4: frames[3].rgb, 5: None, 6: None, 7: None, 8: frames[9].rgb}
    wanted = [replace(frame, rgb=partners.get(frame.number, frame.rgb)) for frame in frames]
    assert_same_frames(frames_of(sandbox, bag_of(sandbox, messages)), wanted)


@pytest.mark.parametrize(
    "stamps, logs",
    [
        ([0] * 6, range(6)),
        ([7] * 6, range(6)),
        ([7] * 6, [7] * 6),
        ([9, 10, 11, 1, 2, 3], range(6)),
        ([9, 10, 11, 1, 2, 3], [9, 10, 11, 1, 2, 3]),
        ([1, 2, 10**9, 4, 5, 6], range(6)),
    ],
)
def test_times_that_repeat_or_run_backwards_lose_nothing(sandbox, stamps, logs):
    messages = [
        message._replace(log_ns=START_NS + log * PERIOD_NS)
        for frame, stamp, log in zip(FRAMES, stamps, logs)
        for message in messages_of([replace(frame, stamp_ns=stamp * PERIOD_NS)])
    ]
    bag = bag_of(sandbox, messages)
    assert_same_pixels(frames_of(sandbox, bag), FRAMES)
    assert sandbox.daemon("--source", bag, "--detectors", "none").wait() == 0


@pytest.mark.parametrize(
    "skew_ms", [lambda n: -700, lambda n: 100, lambda n: -START_NS // MS + 5000, lambda n: -12.3 * n]
)
def test_streams_whose_clocks_differ_are_paired_by_arrival(sandbox, skew_ms):
    def depth(frame):
        skew_ns = int(skew_ms(frame.number) * MS)
        return raw_depth(replace(frame, stamp_ns=frame.stamp_ns + skew_ns), lag_ns=-skew_ns)

    frames = random_frames(45, 8, 6)
    got, log = frames_and_log(sandbox, bag_of(sandbox, messages_of(frames, calibration, depth, raw_colour)))
    assert_same_pixels(got, frames)
    assert "paired by arrival" in log


def test_equal_stamps_are_trusted_however_late_colour_comes(sandbox):
    frames = random_frames(45, 8, 6)
    messages = messages_of(frames, calibration, raw_depth, partial(raw_colour, lag_ns=600 * MS))
    assert_same_frames(frames_of(sandbox, bag_of(sandbox, sorted(messages, key=lambda m: m.log_ns))), frames)


@pytest.mark.parametrize(
    "aligned, colour, others",
    [
        ("aligned_depth_to_color/image_raw", "color/image_raw", "depth/image_rect_raw"
         " aligned_depth_to_infra1/image_raw"),
        ("depth_registered/image_raw", "rgb/image_color", "depth/image_raw depth/image_rect_raw"),
        ("depth_to_rgb/image_raw", "rgb/image_raw", "depth/image_raw rgb_to_depth/image_raw"),
    ],
)
def test_of_one_cameras_topics_the_aligned_depth_is_taken(sandbox, aligned, colour, others):
    frame, other = FRAMES[0], random_frames(seed=1)[0]
    messages = [
        bags.image(f"/k/{name}", START_NS, other.rgb, "rgb8", "infrared") if "rgb" in name
        else bags.image(f"/k/{name}", START_NS, other.depth_mm, "16UC1", "infrared")
        for name in others.split()
    ]
    messages += [
        bags.image("/k/rgb/image_bayer", START_NS, other.rgb[..., 0], "bayer_grbg8"),
        bags.image(f"/k/{aligned}", START_NS, frame.depth_mm, "16UC1"),
        bags.image(f"/k/{colour}", START_NS, frame.rgb, "rgb8"),
        calibration(frame, f"/k/{colour}"),
    ]
    got = frames_of(sandbox, bag_of(sandbox, messages))
    assert_same_frames(got, [frame])
    assert got[0].entry["frame_id"] == "camera"


def test_ambiguous_topics_are_listed_and_can_be_chosen(sandbox):
    other = random_frames(seed=1)
    rear = [bags.image("/rear/depth/image_raw", frame.stamp_ns, frame.depth_mm, "16UC1") for frame in other]
    rear += [bags.image("/rear/color/image_raw", frame.stamp_ns, frame.rgb, "rgb8") for frame in other]
    bag = bag_of(sandbox, messages_of(FRAMES) + rear)
    for options, words in (
        ((), ("--depth-topic", DEPTH, "/rear/depth/image_raw")),
        (("--depth-topic", DEPTH), ("--colour-topic", COLOUR, "/rear/color/image_raw")),
        (("--depth-topic", "/side"), ("no images on /side", DEPTH)),
        (("--depth-topic", COLOUR), ("rgb8", "cannot be read as depth")),
    ):
        refusal = refusal_of(sandbox, bag, *options)
        assert all(word in refusal for word in words), refusal
    assert_same_frames(
        frames_of(
            sandbox, bag, "--depth-topic", "rear/depth/image_raw", "--colour-topic", "/rear/color/image_raw"
        ),
        other,
    )


def test_infrared_and_compressed_copies_are_no_rivals(sandbox):
    def infrared(frame):
        return bags.image("/camera/ir/image_raw", frame.stamp_ns, frame.depth_mm // 2, "mono16")

    def copy(frame):
        return bags.compressed_image(
            COLOUR + "/compressed", frame.stamp_ns, bags.encoded(frame.rgb, "JPEG"), "jpeg"
        )

    messages = messages_of(FRAMES, infrared, copy, calibration, raw_depth, raw_colour)
    assert_same_frames(frames_of(sandbox, bag_of(sandbox, messages)), FRAMES)


def test_what_cannot_be_read_is_named(sandbox):
    video = bags.compressed_image(DEPTH + "/ffmpeg", START_NS, bytes(40), "h264")
    assert "h264" in refusal_of(sandbox, bag_of(sandbox, [video]))
    assert "no sensor_msgs images" in refusal_of(
        sandbox, bag_of(sandbox, [bags.imu(START_NS, "imu", (0, 0, 9))])
    )
    huge = (
        bags.Cdr().header(START_NS, "").put("I", 60000, 60000).text("16UC1").put("B", 0).put("I", 120000, 0)
    )
    assert "limit of 1 to 4096" in refusal_of(
        sandbox, bag_of(sandbox, [huge.message(DEPTH, START_NS, raw_depth(FRAMES[0]).type)])
    )
    odd = bags.image(COLOUR, START_NS, FRAMES[0].rgb[..., 0], "yuv411")
    frames, log = frames_and_log(
        sandbox, bag_of(sandbox, messages_of(FRAMES, calibration, raw_depth) + [odd])
    )
    assert frames[0].rgb is None and "yuv411" in log


def test_a_damaged_image_costs_its_frame(sandbox):
    messages = messages_of(FRAMES)
    messages[7] = messages[7]._replace(data=messages[7].data[:-100])
    bag = bag_of(sandbox, messages)
    frames, log = frames_and_log(sandbox, bag)
    assert_same_frames(frames, FRAMES[:2] + FRAMES[3:])
    assert "skipped 1 frame" in log and "skipped 1 of its frames" in info(sandbox, bag)["damage"][0]


def test_intrinsics(sandbox):
    frame, depth = FRAMES[0], raw_depth(FRAMES[0])
    bare = bag_of(sandbox, [depth])
    assert "--intrinsics" in refusal_of(sandbox, bare)
    assert frames_of(sandbox, bare, "--intrinsics", "30,31,15,11")[0].intrinsics == (30, 31, 15, 11)
    assert "absurd" in refusal_of(
        sandbox, bag_of(sandbox, [calibration(replace(frame, intrinsics=(1e9, 1, 0, 0))), depth])
    )
    full_size = bags.camera_info(DEPTH, START_NS, (48, 64), (60, 62, 31.5, 23.5))
    assert frames_of(sandbox, bag_of(sandbox, [full_size, depth]))[0].intrinsics == (30, 31, 15.5, 11.5)
    lens = calibration(frame, rectified=(20, 21, 15, 11), lens=(-0.3, 0, 0, 0, 0))
    rectified = depth._replace(topic="/camera/depth/image_rect_raw")
    assert frames_of(sandbox, bag_of(sandbox, [lens, rectified]))[0].intrinsics == (20, 21, 15, 11)


def test_an_accelerometer_that_is_fixed_to_the_camera_gives_up(sandbox):
    readings = [
        bags.imu(frame.stamp_ns, "body", (0, 0, 30 if frame.number == 1 else 9.8)) for frame in FRAMES
    ]
    link = bags.transform("/tf_static", START_NS, "body", "camera", (0, 0, 1), (-0.5, 0.5, -0.5, 0.5))
    assert frames_of(sandbox, bag_of(sandbox, messages_of(FRAMES) + readings))[0].up is None
    level, shaken = frames_of(sandbox, bag_of(sandbox, [link] + messages_of(FRAMES) + readings))[:2]
    assert level.up == pytest.approx((0, -1, 0), abs=1e-5) and shaken.up is None


def view(width, height, focal_px, x_m=0.0, turn_rad=0.0):
    """A card 1 m away before a wall at 2 m, as a camera sees them that stands aside and is turned about y."""
    columns, rows = np.meshgrid(
        (np.arange(width) - width / 2) / focal_px, (np.arange(height) - height / 2) / focal_px
    )
    across, ahead = columns * np.cos(turn_rad) + np.sin(turn_rad), np.cos(turn_rad) - columns * np.sin(
        turn_rad
    )
    on_card = (abs(x_m + across / ahead) < 0.2) & (abs(rows / ahead) < 0.15)
    return Frame(
        0,
        START_NS,
        (focal_px, focal_px, width / 2, height / 2),
        np.rint(np.where(on_card, 1000, 2000) / ahead).astype("<u2"),
        np.zeros((height, width, 3), np.uint8),
    )


def two_cameras(colour):
    depth = view(160, 120, 110, x_m=0.05, turn_rad=0.05)
    return [
        calibration(depth, frame_id="infrared"),
        raw_depth(depth, frame_id="infrared"),
        calibration(colour, COLOUR),
        raw_colour(colour),
    ]


@pytest.mark.parametrize(
    "topic, colour",
    [("/tf_static", view(160, 120, 140)), ("/tf", view(320, 180, 300)), ("/tf_static", view(80, 60, 70))],
)
def test_unregistered_depth_is_moved_to_the_colour_camera(sandbox, topic, colour):
    links = [
        bags.transform(topic, START_NS, "/base", "/camera", (1, 2, 3)),
        bags.transform(
            topic, START_NS, "base", "infrared", (1.05, 2, 3), (0, np.sin(0.025), 0, np.cos(0.025))
        ),
    ]
    (got,) = frames_of(sandbox, bag_of(sandbox, links + two_cameras(colour)))
    right = abs(got.depth_mm.astype(int) - colour.depth_mm) <= 2
    assert (
        got.intrinsics == colour.intrinsics
        and right.mean() > 0.96
        and right[colour.depth_mm == 1000].mean() > 0.93
    )


def test_depth_that_cannot_be_registered_is_refused(sandbox):
    messages = two_cameras(view(160, 120, 140))
    bag = bag_of(sandbox, messages)
    assert all(
        word in refusal_of(sandbox, bag) for word in ("not registered", "/tf_static", "--colour-topic none")
    )
    assert frames_of(sandbox, bag, "--colour-topic", "none")[0].intrinsics[0] == 110
    link = bags.transform("/tf_static", START_NS, "camera", "infrared", (0.05, 0, 0))
    for lost, topic in (0, DEPTH), (2, COLOUR):
        refusal = refusal_of(sandbox, bag_of(sandbox, [link] + messages[:lost] + messages[lost + 1:]))
        assert f"not registered to colour, and {topic} has no CameraInfo" in refusal
