#!/usr/bin/env python3
"""Times the way from MUCT's photos to identities, side by side with dlib, and with OpenCV and onnxruntime."""

import importlib.util
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[name] = "1"

import cv2
import dlib
import numpy as np
import onnxruntime

from runner import ROOT, XP, find_muct, read_rows, run

cv2.setNumThreads(1)
MODELS, BEST = find_muct().parent / "models", ROOT / "experiments/best.toml"
SUBJECTS = [*range(50), *range(200, 250), *range(400, 426), *range(600, 612)]
PHOTOS = [str(file) for id in SUBJECTS for file in sorted((find_muct() / "jpg").glob(f"i{id:03}*.jpg"))[:10]]


@cache
def dlib_models() -> tuple[Any, Any, Any]:
    # Importing the package would need setuptools, and only its files are wanted.
    package = importlib.util.find_spec("face_recognition_models")
    assert package and package.origin
    folder = Path(package.origin).with_name("models")
    points = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat"))
    return dlib.get_frontal_face_detector(), points, network


@cache
def resnet() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(MODELS / "dlib-resnet.onnx", options)


@cache
def yunet() -> Any:
    return cv2.FaceDetectorYN.create(str(MODELS / "yunet_s_dynamic.onnx"), "", (120, 160), 0.5)


def dlib_points(photo: np.ndarray) -> Any:
    detector, points, _ = dlib_models()
    faces = detector(photo, 0)
    return points(photo, max(faces, key=lambda face: face.area())) if faces else None


def by_dlib(file: str) -> np.ndarray:
    photo = dlib.load_rgb_image(file)
    points = dlib_points(photo)
    return np.array(dlib_models()[2].compute_face_descriptor(photo, points)) if points else np.zeros(128)


def by_opencv(file: str) -> np.ndarray:
    photo = cv2.imread(file)
    assert photo is not None
    faces = yunet().detect(cv2.resize(photo, (120, 160), interpolation=cv2.INTER_AREA))[1]
    if faces is None:
        return np.zeros(128)
    eyes = np.array([[47.7, 47.1], [100.3, 47.1]])
    warp = cv2.estimateAffinePartial2D(4 * faces[0, 4:8].reshape(2, 2), eyes)[0]
    crop = cv2.warpAffine(photo, warp, (150, 150))[..., ::-1].transpose(2, 0, 1)
    return resnet().run(None, {"image": crop[None].astype(np.float32)})[0][0]


def pipeline(describe: Callable[[str], np.ndarray]) -> tuple[float, float]:
    """The seconds on all cores, and the rank-1 rate."""
    start = time.perf_counter()
    with multiprocessing.Pool() as pool:
        vectors = np.array(pool.map(describe, PHOTOS, 10)).reshape(len(SUBJECTS), 2, 5, -1)
    gallery, probes = (vectors[:, half].reshape(-1, 128) for half in (0, 1))
    nearest = ((gallery**2).sum(axis=1) - 2 * probes @ gallery.T).argmin(axis=1)
    return time.perf_counter() - start, 100 * float(np.mean(nearest // 5 == np.arange(len(probes)) // 5))


def ours(*arguments: str | Path) -> tuple[float, dict[str, float], float]:
    """With nothing remembered: the seconds, those of each stage, and the rank-1 rate."""
    with tempfile.TemporaryDirectory() as out:
        os.environ["XP_CACHE"] = out
        seconds = run(XP, "run", *arguments, "--out", Path(out, "results")).seconds
        [folder] = Path(out, "results").iterdir()
        stages = {row["stage"]: float(row["seconds"]) for row in read_rows(folder / "timings.csv")}
        return seconds, stages, float(read_rows(folder / "runs.csv")[0]["rank1"])


def each(work: Callable[[np.ndarray], Any], inputs: list[np.ndarray]) -> float:
    work(inputs[0])
    start = time.perf_counter()
    for one in inputs:
        work(one)
    return (time.perf_counter() - start) / len(inputs)


def single_threads(folder: Path) -> None:
    spec = folder / "one.toml"
    spec.write_text('[base]\nsubjects = 50\nimages = 10\nmethod = "face"\npca.components = "none"\n')
    photos = [dlib.load_grayscale_image(file) for file in PHOTOS[:500]]
    given, found = (ours(spec, "--jobs=1", f"--set=eyes={eyes}")[1] for eyes in ("given", "detect"))
    own, peer = (found["read and check"] - given["read and check"]) / 500, each(dlib_points, photos)
    print(f"eyes, one thread: ours {1e3 * own:.1f} ms with decoding, dlib {1e3 * peer:.1f} without: {peer / own:.1f}x")

    own = ours(spec, "--jobs=1", "--set=extractor=onnx", "--set=onnx.model=dlib-resnet.onnx")[1]["features"] / 500
    batches = [np.full((10, 3, 150, 150), level, np.float32) for level in range(50)]
    peer = each(lambda batch: resnet().run(None, {"image": batch}), batches) / 10
    print(f"embeddings, one thread: ours {1e3 * own:.1f} ms, onnxruntime {1e3 * peer:.1f}: {peer / own:.2f}x")


def main() -> None:
    own, _, rate = ours(BEST, "--set=eyes=detect")
    print(f"{len(PHOTOS)} photos to identities, with best.toml: {own:.1f} s, rank-1 {rate:.1f}%")
    for peer, describe in (("dlib", by_dlib), ("OpenCV and onnxruntime", by_opencv)):
        seconds, rate = pipeline(describe)
        print(f"  {peer}: {seconds:.1f} s, rank-1 {rate:.1f}%: {seconds / own:.1f}x", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        single_threads(Path(folder))


if __name__ == "__main__":
    main()
