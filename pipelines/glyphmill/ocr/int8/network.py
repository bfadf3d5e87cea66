"""An ONNX graph in a form that is easy to rewrite: each value has a name, and a node that makes it."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from glyphmill.media.onnx_sessions import session_options

RUNTIME_DOMAIN = "com.microsoft"
TO_CHANNELS_LAST, TO_CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)
WEIGHT_LIMIT = 63  # 7 bits, or sums of products would saturate on processors without VNNI


class Network:
    def __init__(self, weights: Path) -> None:
        self._model = _folded(weights)
        graph = self._model.graph
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}

    def add(
        self, kind: str, *inputs: str | NDArray | np.generic, output: str | None = None, **attributes: Any
    ) -> str:
        """The name of a new node's result. Naming an existing `output` replaces the node that made it."""
        output = output or f"int8/{len(self._makers)}"
        names = []
        for each in inputs:
            names.append(each if isinstance(each, str) else f"int8/constant/{len(self.constants)}")
            if not isinstance(each, str):
                self.constants[names[-1]] = np.asarray(each)
        self._makers[output] = helper.make_node(kind, names, [output], **attributes)
        return output

    def maker(self, name: str, kind: str) -> NodeProto | None:
        """The node that makes `name`, if it is of this kind."""
        node = self._makers.get(name)
        return node if node and node.op_type == kind else None

    def nodes(self, *kinds: str, outputs: Sequence[str] = ()) -> list[NodeProto]:
        """Those of these kinds, or all, that `outputs` or the network's own need, in running order."""
        ordered: dict[str, NodeProto] = {}
        pending = [*outputs] or [each.name for each in self._model.graph.output]
        while pending:
            node = self._makers[pending[-1]]
            missing = (self._makers[name].output[0] for name in node.input if name in self._makers)
            if first := next((name for name in missing if name not in ordered), None):
                pending.append(first)
            else:
                ordered[node.output[0]] = self._makers[pending.pop()]
        return [node for node in ordered.values() if not kinds or node.op_type in kinds]

    def dense_weights(self, node: NodeProto) -> NDArray[np.float32] | None:
        """The (outputs, inputs, height, width) kernel of a convolution that has no groups."""
        is_dense = node.op_type == "Conv" and attributes_of(node).get("group", 1) == 1
        kernel = self.constants.get(node.input[1]) if is_dense else None
        return kernel if kernel is not None and kernel.ndim == 4 and kernel.dtype == np.float32 else None

    def pointwise_weights(self, node: NodeProto) -> NDArray[np.float32] | None:
        """The (inputs, outputs) matrix of a plain 1x1 convolution."""
        kernel, given = self.dense_weights(node), attributes_of(node)
        is_plain = given.get("strides", [1, 1]) == [1, 1] and not any(given.get("pads", ()))
        return (
            kernel[:, :, 0, 0].T if kernel is not None and kernel.shape[2:] == (1, 1) and is_plain else None
        )

    def evaluate(self, names: list[str], batch: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        session = onnxruntime.InferenceSession(
            self.serialized(names), session_options(), providers=["CPUExecutionProvider"]
        )
        return session.run(names, {session.get_inputs()[0].name: batch})

    def serialized(self, outputs: Sequence[str] = ()) -> bytes:
        old, nodes = self._model, self.nodes(outputs=outputs)
        used = dict.fromkeys(name for node in nodes for name in node.input if name in self.constants)
        graph = helper.make_graph(
            nodes,
            old.graph.name,
            [each for each in old.graph.input if each.name not in self.constants],
            [onnx.ValueInfoProto(name=name) for name in outputs] or old.graph.output,
            [numpy_helper.from_array(self.constants[name], name) for name in used],
        )
        opsets = [
            *(each for each in old.opset_import if not each.domain),
            helper.make_opsetid(RUNTIME_DOMAIN, 1),
        ]
        return helper.make_model(graph, opset_imports=opsets, ir_version=old.ir_version).SerializeToString()


def attributes_of(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def quantize_rows(weights: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Integers, and the scale of each row. A row keeps its sum: the closest calls are rounded the other way.

    Activations share a mean, which plain rounding would turn into a bias that blurs look-alike characters.
    """
    rows = np.ascontiguousarray(weights).reshape(len(weights), -1)
    scales = np.maximum(np.abs(rows).max(1), 1e-12) / WEIGHT_LIMIT
    nearest = np.rint(exact := rows / scales[:, None])
    lost = np.rint((exact - nearest).sum(1, keepdims=True))
    closeness = (exact - nearest) * np.sign(lost)
    bar = np.take_along_axis(np.sort(closeness), -1 - np.abs(lost).astype(int), 1)
    return (nearest + np.sign(lost) * (closeness > bar)).astype(np.int8).reshape(weights.shape), scales


def _folded(weights: Path) -> onnx.ModelProto:
    """With constants, biases and batch norms folded in, so that it matters little how it was exported."""
    with TemporaryDirectory() as folder:
        options = session_options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = f"{folder}/folded.onnx"
        onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath)
