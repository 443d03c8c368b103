#!/usr/bin/python3
"""detect.py SCENE [MODELS...]: what is in each frame of a scene folder."""
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image  # type: ignore[import]

import kinectd

scene = Path(sys.argv[1])
detector = kinectd.Detector(models=sys.argv[2:])
for frame, camera in json.loads((scene / "scene_camera.json").read_text()).items():
    depth, rgb = (np.asarray(Image.open(next(scene.glob(f"{kind}/{frame:0>6}.*"))))
                  for kind in ("depth", "rgb"))
    for found in detector.detect(depth, rgb, camera["cam_K"], depth_scale=camera["depth_scale"]):
        print(f"{found.label}, score {found.score:.4f}, {found.box3d.center[2]:.3f} m ahead")
