#!/usr/bin/env python3
"""Writes crates/perifuse/tests/oracle.json: what other libraries give on small made-up inputs."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cca_zoo.linear
import cv2
import numpy as np
import pywt
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.spatial
import skimage.feature
from numpy.typing import NDArray
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import additive_chi2_kernel

import reference

Matrix = NDArray[Any]


def gabor(image: Matrix, scales: int, orientations: int, sigma: float, step: int) -> Matrix:
    """By plain two-dimensional convolution, which shares nothing with the separable code."""
    maps = []
    for scale in range(scales):
        k = np.pi / 2 / np.sqrt(2) ** scale
        reach = int(np.ceil(3 * sigma / k - 1e-9))
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        padded = np.pad(image.astype(float), reach, "symmetric")
        for angle in np.arange(orientations) * np.pi / orientations:
            wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle))) - np.exp(-(sigma**2) / 2)
            kernel = np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave
            size = np.abs(scipy.signal.fftconvolve(padded, kernel, "valid"))[::step, ::step].ravel()
            maps.append((size - size.mean()) / size.std())
    return np.array(maps)


def tan_triggs(image: Matrix) -> Matrix:
    narrow, wide = (scipy.ndimage.gaussian_filter(image**0.2, sigma, truncate=3) for sigma in (1, 2))
    band = narrow - wide
    band /= np.mean(np.abs(band) ** 0.1) ** 10
    band /= np.mean(np.minimum(10, np.abs(band)) ** 0.1) ** 10
    return np.asarray(10 * np.tanh(band / 10))


def hog(image: Matrix, cell: int, block: int, orientations: int) -> Matrix:
    return np.asarray(skimage.feature.hog(image.astype(float), orientations, (cell, cell), (block, block)))[None]


def lpq_responses(image: Matrix, window: int, correlation: float) -> Matrix:
    """The eight values whose signs are a pixel's code, by plain two-dimensional filters. A row for each pixel."""
    y, x = np.mgrid[:window, :window] - window // 2
    waves = [np.exp(-2j * np.pi * (u * x + v * y) / window) for u, v in [(1, 0), (0, 1), (1, 1), (1, -1)]]
    filters = np.array([part for wave in waves for part in (wave.real, wave.imag)])
    responses = np.array([scipy.signal.correlate2d(image.astype(float), f, "valid").ravel() for f in filters]).T
    if not correlation:
        return responses
    places = np.column_stack([x.ravel(), y.ravel()])
    weighted = filters.reshape(8, -1) * (1 + 1e-6 * np.arange(7, -1, -1))[:, None]
    covariance = weighted @ correlation ** scipy.spatial.distance.cdist(places, places) @ weighted.T
    return np.asarray(responses @ scipy.linalg.svd(covariance)[0])


def lpq(image: Matrix, window: int, correlation: float) -> Matrix:
    codes = (lpq_responses(image, window, correlation) > 1 / 128) @ 2 ** np.arange(8)
    return np.asarray(codes.reshape(image.shape[0] + 1 - window, -1))


def multiset_variates(views: list[Matrix]) -> Matrix:
    return np.hstack(cca_zoo.linear.MCCA(2).fit([*views]).transform([*views]))


def ridge_correlations(x: Matrix, y: Matrix, ridge: float) -> Matrix:
    """From the generalised eigenproblem of equation 4."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    xx, yy = (v.T @ v + ridge * np.trace(v.T @ v) / v.shape[1] * np.eye(v.shape[1]) for v in (x, y))
    values = scipy.linalg.eigh(x.T @ y @ np.linalg.solve(yy, y.T @ x), xx, eigvals_only=True)
    return np.asarray(np.sqrt(values[::-1][: y.shape[1]]))


def dca_products(views: list[Matrix], subjects: Matrix) -> Matrix:
    """Inner products between the two views' DCA variates, by the eigenproblems of Haghighat et al. (2016)."""
    projected = []
    for view in views:
        scores = PCA().fit_transform(view)
        standardised = scores / scores.std(axis=0)
        means = np.array([standardised[subjects == subject].mean(axis=0) for subject in subjects])
        values, vectors = np.linalg.eigh(means.T @ means)
        rank = len(set(subjects)) - 1
        projected.append(standardised @ vectors[:, -rank:] / np.sqrt(values[-rank:]))
    left, values, right = np.linalg.svd(projected[0].T @ projected[1])
    return np.asarray(projected[0] @ left / values @ right @ projected[1].T)


def main() -> None:
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (21, 26)).astype(np.uint8)
    smooth = scipy.ndimage.gaussian_filter(image, 1)
    subjects = np.arange(24) % 4
    x = (random.normal(size=(24, 5)) + random.normal(size=(4, 5))[subjects]).round(3)
    y = (x[:, :3] @ random.normal(size=(3, 3)) + random.normal(size=(24, 3))).round(3)
    wide = random.normal(size=(8, 12)).round(3)
    z = (x[:, 1:] @ random.normal(size=(4, 4)) + 2 * random.normal(size=(24, 4))).round(3)
    box = (1.3, 2.6, 24.2, 19.9)
    counts = reference.histograms(reference.lbp(np.array([image, smooth])), 2)
    matrices = {
        "image": image,
        "smooth": smooth,
        "bicubic": Image.fromarray(smooth).resize((11, 9), Image.Resampling.BICUBIC, box),
        "nearest": Image.fromarray(smooth).resize((11, 9), Image.Resampling.NEAREST, box),
        "equalised": cv2.equalizeHist(smooth),
        "tan-triggs": tan_triggs(image.astype(float)),
        "lbp": reference.lbp(image[None])[0],
        "wd-lbp": reference.wd_lbp(image[None])[0],
        "blurred-lbp": reference.lbp(
            np.rint(1024 * scipy.ndimage.gaussian_filter(image.astype(float), 1, truncate=3))[None]
        )[0],
        "histograms": counts,
        "chi-square": -additive_chi2_kernel(counts.astype(float)),
        **{f"db{n}": pywt.wavedec2(image[:5, :7].astype(float), f"db{n}", level=2)[0] for n in range(1, 11)},
        **dict(zip("HVD", pywt.dwt2(image[:5, :7].astype(float), "db2")[1], strict=True)),
        "gabor": gabor(image, 5, 8, 2 * np.pi, 4),
        "gabor-odd": gabor(image, 2, 3, 2, 5),
        "hog": hog(image, 8, 2, 9),
        "hog-odd": hog(smooth, 5, 3, 4),
        "lpq": lpq(image, 7, 0.9),
        "lpq-plain": lpq(image, 3, 0),
        "x": x,
        "y": y,
        "z": z,
        "wide": wide,
        "pca-tall": PCA().fit(x[:20]).transform(x),
        "pca-wide": PCA(5).fit(wide[:6]).transform(wide),
        "cca": [np.cos(scipy.linalg.subspace_angles(x - x.mean(axis=0), y - y.mean(axis=0)))[::-1]],
        "cca-ridge": [ridge_correlations(x, y, 0.5)],
        "mcca": multiset_variates([x, y, z]),
        "dca": dca_products([x, y], subjects)[:4],
        "lda": LinearDiscriminantAnalysis(solver="eigen").fit(x, subjects).transform(x),
    }
    packages = ["numpy", "scipy", "PyWavelets", "pillow", "scikit-learn", "scikit-image", "opencv-python-headless"]
    packages += ["cca-zoo"]
    entries: dict[str, Any] = {"versions": {package: version(package) for package in packages}}
    for name, matrix in matrices.items():
        entries[name] = np.asarray(matrix, float).round(4 if "gabor" in name else 6 if "hog" in name else 9).tolist()
    lines = (f"{json.dumps(name)}:{json.dumps(value, separators=(',', ':'))}" for name, value in entries.items())
    (Path(__file__).parents[1] / "crates/perifuse/tests/oracle.json").write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    main()
