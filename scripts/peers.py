"""The kernels in other libraries, on one thread, each the fastest way that we found."""

import timeit
from collections.abc import Callable
from typing import Any

import reference  # first, since it sets the number of threads

# isort: split
import cv2
import numpy as np
import pywt
import skimage.feature
import skimage.filters
from numpy.typing import NDArray

Stack = NDArray[Any]
cv2.setNumThreads(1)


def lbp_opencv(images: Stack) -> object:
    """OpenCV has no LBP of its own, so this builds one from its comparisons."""
    codes = np.zeros_like(images)
    for image, out in zip(images, codes):
        padded, (height, width) = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE), image.shape
        for bit, (dy, dx) in enumerate(reference.NEIGHBOURS):
            out |= cv2.compare(padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width], image, cv2.CMP_GT) & 1 << bit
    return reference.histograms(codes, 9)


def lbp_skimage(images: Stack) -> object:
    return reference.histograms(np.array([skimage.feature.local_binary_pattern(i, 8, 1) for i in images], np.uint8), 9)


def db8_pywavelets(images: Stack) -> object:
    band = images.astype(float)
    for axis in (2, 1, 2, 1):
        band = pywt.dwt(band, "db8", "symmetric", axis=axis)[0]
    return band


def db8_opencv(images: Stack) -> object:
    taps = np.array(pywt.Wavelet("db8").dec_lo[::-1])

    def halve(image: Stack) -> Stack:
        padded = cv2.copyMakeBorder(image, 0, 15, 0, 15, cv2.BORDER_REFLECT)
        return cv2.sepFilter2D(padded, cv2.CV_64F, taps, taps, anchor=(15, 15), borderType=cv2.BORDER_REFLECT)[
            1::2, 1::2
        ]

    return [halve(halve(image)) for image in images]


def db8_reference(images: Stack) -> object:
    return reference.lowpass(images.shape[1]) @ images.astype(float) @ reference.lowpass(images.shape[2]).T


BANK = [(4 * 2 ** (scale / 2), angle * np.pi / 8) for scale in range(5) for angle in range(8)]


def gabor_opencv(images: Stack) -> object:
    def kernel(length: float, angle: float, phase: float) -> Stack:
        side = 2 * int(np.ceil(3 * length)) + 1
        return cv2.getGaborKernel((side, side), length, angle, length, 1, phase, cv2.CV_32F)

    bank = [[kernel(length, angle, phase) for phase in (0, np.pi / 2)] for length, angle in BANK]
    return [np.hypot(*(cv2.filter2D(i, cv2.CV_32F, part)[::4, ::4] for part in pair)) for i in images for pair in bank]


def gabor_skimage(images: Stack) -> object:
    pixels = images[0].astype(np.float32)
    return [np.hypot(*skimage.filters.gabor(pixels, 1 / n, angle, sigma_x=n, sigma_y=n)) for n, angle in BANK]


def hog_skimage(images: Stack) -> object:
    return [skimage.feature.hog(image, 9, (8, 8), (2, 2)) for image in images]


def hog_numpy(images: Stack) -> object:
    levels = images.astype(np.float32)
    across, down = np.zeros_like(levels), np.zeros_like(levels)
    across[:, :, 1:-1], down[:, 1:-1] = levels[:, :, 2:] - levels[:, :, :-2], levels[:, 2:] - levels[:, :-2]
    count, rows, columns = len(images), images.shape[1] // 8, images.shape[2] // 8
    sizes, angles = (
        part.reshape(levels.shape)[:, : 8 * rows, : 8 * columns]
        for part in cv2.cartToPolar(across.reshape(count, -1), down.reshape(count, -1))
    )
    cell = np.arange(count * rows * columns).reshape(count, rows, columns).repeat(8, 1).repeat(8, 2)
    bins = 9 * cell + (angles * (9 / np.pi)).astype(np.uint8) % 9
    cells = np.bincount(bins.ravel(), sizes.ravel(), 9 * count * rows * columns).reshape(count, rows, columns, 9)
    blocks = np.concatenate([cells[:, y : rows - 1 + y, x : columns - 1 + x] for y in (0, 1) for x in (0, 1)], 3)
    for cap in (0.2, np.inf):
        blocks = np.minimum(blocks / np.sqrt((blocks**2).sum(3, keepdims=True) + 1e-10), cap)
    return blocks


def lpq_opencv(images: Stack) -> object:
    """OpenCV has no LPQ of its own. Each bit is the sign of one 7 x 7 filter, and the time does not depend on which."""
    filters = np.random.default_rng(0).normal(size=(8, 7, 7)).astype(np.float32)
    codes = np.zeros_like(images)
    for image, out in zip(images.astype(np.float32), codes):
        for bit, kernel in enumerate(filters):
            is_positive = cv2.compare(cv2.filter2D(image, -1, kernel), np.zeros(1), cv2.CMP_GT)
            out |= np.bitwise_and(is_positive, 1 << bit)
    return reference.histograms(codes[:, 3:-3, 3:-3], 9)


# Each with the number of images that it takes at a time, and in all: the slow ones get few.
PEERS: dict[str, dict[str, tuple[Callable[[Stack], object], int, int]]] = {
    "lbp": {
        "reference": (lambda images: reference.histograms(reference.lbp(images), 9), 25, 500),
        "OpenCV": (lbp_opencv, 25, 500),
        "scikit-image": (lbp_skimage, 25, 50),
    },
    "db8": {
        "reference": (db8_reference, 25, 500),
        "PyWavelets": (db8_pywavelets, 25, 500),
        "OpenCV": (db8_opencv, 25, 500),
    },
    "gabor": {
        "reference": (reference.gabor, 25, 500),
        "OpenCV": (gabor_opencv, 10, 10),
        "scikit-image": (gabor_skimage, 1, 1),
    },
    "hog": {"NumPy": (hog_numpy, 25, 500), "scikit-image": (hog_skimage, 25, 50)},
    "lpq": {"OpenCV": (lpq_opencv, 25, 100)},
}


def time_all(kernel: str, images: Stack) -> dict[str, float]:
    """Microseconds an image, at best."""

    def time(work: Callable[[Stack], object], batch: int, most: int) -> float:
        count = min(most, len(images))
        batches = [images[start : start + batch] for start in range(0, count, batch)]
        return 1e6 * min(timeit.repeat(lambda: [work(b) for b in batches], number=1, repeat=min(7, most))) / count

    return {name: time(*peer) for name, peer in PEERS[kernel].items()}
