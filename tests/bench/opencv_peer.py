"""The baseline: OpenCV's LINEMOD and Telea inpainting, on one thread.

A message's timing_ms.total is Detector.match alone, without suppression of overlaps or ICP.
"""
import itertools
import json
import time
from collections import Counter

import cv2
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

VERSION = cv2.__version__
LEAST_SIMILARITY, MOST_MATCHES_A_LABEL, MOST_OVERLAP = 80, 500, 0.2
SCALES, ROLLS_DEG = 1.12 ** np.arange(-4, 3), range(-20, 21, 10)
DIRECTIONS, MESH_ROLLS_DEG, DISTANCES_M = 225, range(-40, 41, 20), (0.7, 0.88, 1.1)
GOLDEN_ANGLE_RAD = np.pi * (3 - np.sqrt(5))

cv2.setNumThreads(1)


def frames(scene):
    """(number, BGR, depth in millimetres, camera matrix)"""
    for key, camera in json.loads((scene / "scene_camera.json").read_text()).items():
        depth = cv2.imread(str(scene / f"depth/{int(key):06}.png"), cv2.IMREAD_UNCHANGED)
        depth_mm = (depth * camera["depth_scale"]).round().astype(np.uint16)
        colour = cv2.imread(str(scene / f"rgb/{int(key):06}.jpg"))
        yield int(key), colour, depth_mm, np.reshape(camera["cam_K"], (3, 3))


def mask_views(lessons):
    """Each masked object at 7 scales and 5 rolls, on a small canvas, which is quicker to learn."""
    names, objects = (json.loads((lessons / name).read_text()) for name in ("objects.json", "scene_gt.json"))
    for number, colour, depth, _ in frames(lessons):
        for index, entry in enumerate(objects[str(number)]):
            mask = cv2.imread(str(lessons / f"mask_visib/{number:06}_{index:06}.png"), cv2.IMREAD_GRAYSCALE)
            x, y, width, height = cv2.boundingRect(mask)
            centre = np.array([x + width / 2, y + height / 2])
            for scale, roll in itertools.product(SCALES, ROLLS_DEG):
                side = 16 * int(scale * np.hypot(width, height) / 16 + 4)
                warp, canvas = cv2.getRotationMatrix2D(tuple(centre), roll, scale), (side, side)
                warp[:, 2] += side / 2 - centre
                moved_depth, moved_mask = (cv2.warpAffine(image, warp, canvas, flags=cv2.INTER_NEAREST)
                                           for image in (depth, mask))
                yield (names[str(entry["obj_id"])], cv2.warpAffine(colour, warp, canvas),
                       (moved_depth / scale).astype(np.uint16), moved_mask, None)


def surface_samples(points, faces, colours, count=200_000):
    random = np.random.default_rng(0)
    normals = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
    area = np.linalg.norm(normals, axis=1)
    picked = random.choice(len(faces), count, p=area / area.sum())
    weights = random.dirichlet([1, 1, 1], count)
    tint = np.full((count, 3), 200) if colours is None else colours[faces[picked, 0], ::-1]
    return np.einsum("ij,ijk->ik", weights, points[faces[picked]]), normals[picked] / area[picked, None], tint


def mesh_views(label, mesh, k, upward):
    """3,375 views, drawn by splatting samples of the surface. `upward` is the mesh's usual up."""
    points, normals, tint = surface_samples(*mesh)
    centre = (points.min(0) + points.max(0)) / 2
    for index, roll, distance in itertools.product(range(DIRECTIONS), MESH_ROLLS_DEG, DISTANCES_M):
        height, turn = 1 - (2 * index + 1) / DIRECTIONS, GOLDEN_ANGLE_RAD * index
        forward = -np.array([*np.sqrt(1 - height ** 2) * np.array([np.cos(turn), np.sin(turn)]), height])
        right = np.cross(forward, upward) / np.linalg.norm(np.cross(forward, upward))
        rotation = Rotation.from_euler("z", roll, degrees=True).as_matrix()
        rotation = rotation @ [right, np.cross(forward, right), forward]
        shift, facing = [0, 0, distance] - rotation @ centre, normals @ -forward
        seen = np.flatnonzero(facing > 0)
        cloud = points[seen] @ rotation.T + shift
        far_first = np.argsort(-(cloud[:, 2] * 10000).astype(np.int16), kind="stable")
        cloud, seen = cloud[far_first], seen[far_first]
        u, v = np.clip((cloud @ k[:2].T / cloud[:, 2:]).round(), 0, (639, 479)).astype(int).T
        depth, colour = np.zeros((480, 640), np.uint16), np.zeros((480, 640, 3), np.uint8)
        depth[v, u] = (cloud[:, 2] * 1000).round()
        colour[v, u] = 40 + tint[seen] * (0.5 + 0.3 * facing[seen, None])
        depth, colour = cv2.medianBlur(depth, 3), cv2.medianBlur(colour, 3)
        yield label, colour, depth, (depth > 0).astype(np.uint8) * 255, (rotation, shift)


def teach(views):
    """A detector and, for each template, its box beside the match, its pose and some of its surface."""
    detector, notes = cv2.linemod.getDefaultLINEMOD(), {}
    for label, colour, depth, mask, pose in views:
        index, corner = detector.addTemplate([colour, depth], label, mask)
        if index >= 0:
            x, y, width, height = cv2.boundingRect(mask)
            v, u = (axis[::max(1, len(axis) // 300)].copy() for axis in np.nonzero(mask))
            notes[label, index] = ((x - corner[0], y - corner[1], width, height), corner[:2], pose,
                                   (u, v, depth[v, u]))
    return detector, notes


def lifted(u, v, depth_mm, k):
    return np.stack([u, v, np.ones(len(u))], 1) @ np.linalg.inv(k).T * depth_mm[:, None] / 1000


def refined_pose(note, match, depth, k, least_points=20, margin_px=20):
    """The template's pose moved to the match, then point-to-point ICP of its visible surface."""
    _, corner, (rotation, shift), (u, v, z) = note
    su, sv = np.clip(u + match.x - corner[0], 0, 639), np.clip(v + match.y - corner[1], 0, 479)
    valid = depth[sv, su] > 0
    if valid.sum() < least_points:
        return None
    model, there = lifted(u, v, z, k), lifted(su, sv, depth[sv, su], k)[valid]
    ray = np.median(there, 0) / np.linalg.norm(np.median(there, 0))
    turn = Rotation.from_rotvec(np.cross([0, 0, 1], ray)).as_matrix()
    move = np.median(there - model[valid] @ turn.T, 0)
    top, left = max(sv.min() - margin_px, 0), max(su.min() - margin_px, 0)
    rows, columns = np.nonzero(depth[top:sv.max() + margin_px, left:su.max() + margin_px])
    scene = lifted(columns + left, rows + top, depth[rows + top, columns + left], k)
    tree = cKDTree(scene)
    for reach_m in np.geomspace(0.03, 0.006, 40):
        distance, nearest = tree.query(model @ turn.T + move)
        ours, theirs = model[distance < reach_m], scene[nearest[distance < reach_m]]
        if len(ours) < least_points:
            break
        turn = Rotation.align_vectors(theirs - theirs.mean(0), ours - ours.mean(0))[0].as_matrix()
        move = theirs.mean(0) - turn @ ours.mean(0)
    return {"position": list(turn @ shift + move),
            "orientation": list(Rotation.from_matrix(turn @ rotation).as_quat())}


def overlap(a, b):
    sides = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in range(2))
    both = max(next(sides), 0) * max(next(sides), 0)
    return both / (a[2] * a[3] + b[2] * b[3] - both)


def detect(views, scene):
    """A detection message for each frame."""
    detector, notes = teach(views)
    for number, colour, depth, k in frames(scene):
        start = time.perf_counter()
        matches = detector.match([colour, depth], LEAST_SIMILARITY)[0]
        total_ms, found, boxes, tried = 1000 * (time.perf_counter() - start), [], {}, Counter()
        for match in matches:
            label = match.class_id
            tried[label] += 1
            if tried[label] > MOST_MATCHES_A_LABEL:
                continue
            note = notes[label, match.template_id]
            box = match.x + note[0][0], match.y + note[0][1], *note[0][2:]
            if all(overlap(box, other) <= MOST_OVERLAP for other in boxes.setdefault(label, [])):
                boxes[label].append(box)
                pose = refined_pose(note, match, depth, k) if note[2] and tried[label] == 1 else None
                found.append({"label": label, "score": match.similarity / 100, "pose": pose,
                              "box2d": dict(zip(("x", "y", "width", "height"), box))})
        yield {"frame": number, "timing_ms": {"total": total_ms}, "detections": found}


def telea(depth, radius_px=3):
    """A radius of 1 reads the neighbours within a window of 3 by 3."""
    return cv2.inpaint(depth, (depth == 0).astype(np.uint8), radius_px, cv2.INPAINT_TELEA)


def cut_frames(scene):
    """(number, depth, depth with the mirrored holes of the frame half a scene later), for every tenth."""
    depths = [depth for _, _, depth, _ in frames(scene)]
    half = len(depths) // 2
    return [(n, depths[n], depths[n] * (depths[n + half][:, ::-1] > 0)) for n in range(0, half, 10)]


def fill_error_mm(cuts, fill):
    return float(np.mean([np.abs(fill(n, cut).astype(int) - whole)[cut != whole].mean()
                          for n, whole, cut in cuts]))
