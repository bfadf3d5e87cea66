"""A small ONNX model with BiRefNet's inputs and outputs."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from glyphmill.posters.insertion.product_masks import BIREFNET


def lay_out_birefnet(models):
    """Put it into the folder `models`. It takes whatever is clearly more green than red for the product."""
    weights = numpy_helper.from_array(np.array([-1, 1, 0], np.float32).reshape(1, 3, 1, 1), "weights")
    bias = numpy_helper.from_array(np.array([-1.5], np.float32), "bias")
    graph = helper.make_graph(
        [helper.make_node("Conv", ["input_image", "weights", "bias"], ["output_image"])],
        "small_birefnet",
        [helper.make_tensor_value_info("input_image", TensorProto.FLOAT, [1, 3, 1024, 1024])],
        [helper.make_tensor_value_info("output_image", TensorProto.FLOAT, [1, 1, 1024, 1024])],
        [weights, bias],
    )
    path = Path(models) / BIREFNET.name / BIREFNET.files[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return str(models)
