#!/usr/bin/env python3
"""Writes crates/xp/tests/arrays/: made-up matrices, as SciPy and NumPy save them."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse


def main() -> None:
    folder = Path(__file__).parents[1] / "crates/xp/tests/arrays"
    folder.mkdir(exist_ok=True)
    labels = np.arange(16) // 4 + 1
    random = np.random.default_rng(0)
    values = random.integers(-20, 20, (16, 6)) + random.integers(-40, 40, (5, 6))[labels]
    np.savetxt(folder / "values.csv", values, "%d", ",")
    arrays: dict[str, Any] = {kind: values.astype(kind) for kind in ("float64", "float32", "int8", "int32", "int64")}
    arrays["gnd"] = labels
    others = {"note": "text", "cells": np.array(["a", 1], object), "sparse": scipy.sparse.eye(2), "complex": [[1j]]}
    scipy.io.savemat(folder / "plain.mat", others | arrays, oned_as="column")
    scipy.io.savemat(folder / "compressed.mat", others | arrays, do_compression=True)
    np.savez_compressed(folder / "compressed.npz", **arrays)
    np.savez(folder / "single.npz", np.asfortranarray(values))


if __name__ == "__main__":
    main()
