#!/usr/bin/env python3
"""Writes crates/xp/tests/models/: tiny networks with random weights, and what onnxruntime makes of made-up images."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

FOLDER = Path(__file__).parents[1] / "crates/xp/tests/models"


def save(name: str, shape: list[int | str], first: list[onnx.NodeProto]) -> Path:
    """A convolution and a dense layer, after some nodes that make `x` of `image`."""
    random = np.random.default_rng(0)
    shapes = {"kernel": (4, 3, 4, 4), "dense": (4 * 3 * 2, 6)}
    weights = [
        numpy_helper.from_array(random.normal(size=size).astype(np.float32), key) for key, size in shapes.items()
    ]
    nodes = [
        helper.make_node("Conv", ["x", "kernel"], ["maps"], kernel_shape=[4, 4], strides=[4, 4]),
        helper.make_node("Relu", ["maps"], ["positive"]),
        helper.make_node("Flatten", ["positive"], ["flat"]),
        helper.make_node("MatMul", ["flat", "dense"], ["embedding"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [shape[0], 6])
    graph = helper.make_graph(first + nodes, name, [image], [embedding], weights)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), FOLDER / name)
    return FOLDER / name


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    as_it_is = [helper.make_node("Identity", ["image"], ["x"])]
    tiny = save("tiny.onnx", ["N", 3, 12, 8], as_it_is)
    save("channels-last.onnx", [1, 12, 8, 3], [helper.make_node("Transpose", ["image"], ["x"], perm=[0, 3, 1, 2])])
    save("unknown-operator.onnx", ["N", 3, 12, 8], [helper.make_node("Sparkle", ["image"], ["x"])])
    save("no-images.onnx", ["N", 288], as_it_is)

    # The test makes the same images.
    image, plane, y, x = np.indices((16, 3, 12, 8))
    levels = (image // 4 + 1) * (7 * x + 13 * y + 29 * plane + x * y) + image * x
    inputs = ((levels % 256)[:, ::-1] - np.array([100, 110, 120]).reshape(3, 1, 1)) / 128
    [expected] = onnxruntime.InferenceSession(tiny).run(None, {"image": inputs.astype(np.float32)})
    np.savetxt(FOLDER / "expected.txt", expected, "%.6f")


if __name__ == "__main__":
    main()
