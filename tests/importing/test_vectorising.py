"""Each rule, against the graph itself run on one input at a time."""

import numpy as np
import pytest
from onnx import parser

from arena.importing.batching import Example, batched, random_rows
from arena.policies.onnx.runtime import Session

BODIES = {
    "broadcast": "a = ReduceMax <keepdims = 0> (x) b = Sub(x, a) y = Mul(b, b)",
    "softmax over the first axis": "y = Softmax <axis = 1> (x)",
    "default axis": "a = ArgMax (x) y = Cast <to = 1> (a)",
    "attention": "t = Transpose <perm = [0, 1, 3, 2]> (x) a = MatMul(x, t) y = MatMul(a, x)",
    "reversed axes": "y = Transpose (x)",
    "reduction": "y = ReduceSum <keepdims = 0> (x, two)",
    "slice": "y = Slice(x, zero, one, two)",
    "slice without axes": "t = Transpose (x) y = Slice(t, one, two)",
    "split": "a, y = Split <axis = 1, num_outputs = 2> (x)",
    "constant beside": "s = Shape(x) c = ConstantOfShape(s) y = Concat <axis = 2> (c, x)",
    "computed shape": "s = Shape <end = 2> (x) t = Concat <axis = 0> (s, rest) y = Reshape(x, t)",
    "gather": "y = Gather <axis = 3> (x, one)",
    "embedding": "i = ArgMax <axis = 1> (x) y = Gather(square, i)",
    "convolution": "a = Conv(x, kernel) y = MaxPool <kernel_shape = [2, 2]> (a)",
    "padding": "p = Constant <value_ints = [0, 1, 0, 2, 1, 0, 1, 0]> () y = Pad(x, p)",
    "tiles": "n = Constant <value_ints = [2, 1, 1, 3]> () y = Tile(x, n)",
    "one-hot": "i = ArgMax <axis = 1> (x) v = Constant <value_floats = [0.0, 1.0]> () "
    "y = OneHot(i, two, v)",
    "gemm": "a = Flatten <axis = 3> (x) y = Gemm <transB = 1> (a, row)",
    "recurrence": "a = Squeeze(x, zero) y, h = RNN <hidden_size = 1> (a, w, r)",
    "constant output": "y = Neg(square)",
}
CONSTANTS = """<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] rest = {-1},
    float[2,2] square = {1, 2, 3, 4}, float[1,2,1,1] kernel = {1, -2}, float[1,4] row = {1, 2, 3, 4},
    float[1,1,4] w = {0.1, -0.2, 0.3, 0.4}, float[1,1,1] r = {0.5}>"""  # noqa: E501


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize("body", BODIES.values(), ids=list(BODIES))
def test_a_stack_gives_what_each_input_gives_alone(body, opset):
    if opset == 13:
        body = body.replace(", num_outputs = 2", "").replace("Shape <end = 2> (x)", "Add(one, two)")
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}]> '
        f"g (float[1,2,3,4] x) => (float[] y) {CONSTANTS} {{ {body} }}"
    )
    session, inputs = Session(model, "It"), {"x": np.zeros((1, 2, 3, 4), np.float32)}
    example = Example(inputs, session.run(inputs))
    together, obstacle = batched(model, example, "It")
    assert obstacle is None
    stack = 4 * random_rows(example)["in.x"][:3] - 2
    expected = [session.run({"x": row.reshape(1, 2, 3, 4)})["y"].ravel() for row in stack]
    actual = Session(together, "It").run({"in.x": stack})["out.y"]
    np.testing.assert_allclose(actual, expected, atol=1e-5)
