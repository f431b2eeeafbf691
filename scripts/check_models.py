#!/usr/bin/env python3
"""Checks xp's use of the real models: the detector against OpenCV, and dlib's network against onnxruntime."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from runner import ROOT, XP, find_muct, read_rows, run

MODELS = find_muct().parent / "models"
SOME_PHOTOS: list[str | Path] = [ROOT / "scripts/bench.toml", "--set=subjects=6", "--set=method=face"]


def eyes_gap(out: Path) -> float:
    """The largest distance, in eye units, between our refined eyes and OpenCV's rough ones."""
    run(XP, "export", *SOME_PHOTOS, "eyes", "--set=eyes=detect", "--out", out)
    detector = cv2.FaceDetectorYN.create(str(MODELS / "yunet_s_dynamic.onnx"), "", (240, 320), 0.6)
    folder, gaps = out / "bench/export/eyes", []
    for row in read_rows(folder / "eyes.csv"):
        photo = cv2.imread(str(folder / row["path"]))
        assert photo is not None
        faces = detector.detect(cv2.resize(photo, (240, 320)))[1]
        ours = np.array([[float(row[f"{side}_eye_{axis}"]) for axis in "xy"] for side in ("left", "right")])
        gaps.append(np.abs(ours - 2 * faces[0, 4:8].reshape(2, 2)).max() / (ours[1, 0] - ours[0, 0]))
    return float(max(gaps))


def embedding_gap(out: Path) -> float:
    spec = out / "deep.toml"
    spec.write_text(
        '[base]\nsubjects = 6\nimages = 10\nmethod = "face"\nextractor = "onnx"\nonnx.model = "dlib-resnet.onnx"\n'
    )
    for what in ("crops", "features"):
        run(XP, "export", spec, what, "--out", out)
    crops, ours = (np.load(out / f"deep/export/{what}/face.npy") for what in ("crops", "features"))
    [theirs] = onnxruntime.InferenceSession(MODELS / "dlib-resnet.onnx").run(None, {"image": crops.astype(np.float32)})
    return float(np.abs(ours - theirs).max())


def main() -> None:
    checks = [("yunet_s_dynamic.onnx", eyes_gap, 0.35), ("dlib-resnet.onnx", embedding_gap, 1e-5)]
    for model, measure, limit in checks:
        if not (MODELS / model).exists():
            print(f"{model} is not in {MODELS}, so it is not checked")
            continue
        with tempfile.TemporaryDirectory() as out:
            gap = measure(Path(out))
        print(f"{model}: the largest difference is {gap:.2g}")
        if not gap < limit:
            sys.exit(f"that is over {limit}")


if __name__ == "__main__":
    main()
