"""Expressions that read like NumPy's and are written out as ONNX nodes, in double precision."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import erfcx

from fewfit.extras import require

_OPSET, _IR_VERSION = 17, 8


class Tensor:
    """The result of an ONNX operator on tensors and constants."""

    # So that `array * tensor` is left to the tensor.
    __array_ufunc__ = None

    def __init__(self, operator: str, /, *inputs: Any, **attributes: Any) -> None:
        self.operator, self.inputs, self.attributes = operator, inputs, attributes

    def __add__(self, other: Any) -> "Tensor":
        # ONNX Runtime drops an `Add` of a constant that is zero in single precision.
        return Tensor("Sum", self, _real(other))

    def __sub__(self, other: Any) -> "Tensor":
        return Tensor("Sub", self, _real(other))

    def __rsub__(self, other: Any) -> "Tensor":
        return Tensor("Sub", _real(other), self)

    def __mul__(self, other: Any) -> "Tensor":
        return Tensor("Mul", self, _real(other))

    def __truediv__(self, other: Any) -> "Tensor":
        return Tensor("Div", self, _real(other))

    def __rtruediv__(self, other: Any) -> "Tensor":
        return Tensor("Div", _real(other), self)

    def __rmatmul__(self, other: Any) -> "Tensor":
        return Tensor("MatMul", _real(other), self)

    def __gt__(self, other: Any) -> "Tensor":
        return Tensor("Greater", self, _real(other))

    def __lt__(self, other: Any) -> "Tensor":
        return Tensor("Less", self, _real(other))

    def __and__(self, other: Any) -> "Tensor":
        return Tensor("And", self, other)

    def __invert__(self) -> "Tensor":
        return Tensor("Not", self)

    __radd__, __rmul__ = __add__, __mul__

    def equals(self, other: Any) -> "Tensor":
        return Tensor("Equal", self, _real(other))

    def squared(self) -> "Tensor":
        return self * self

    def sum(self, *axes: int, keep: bool = True) -> "Tensor":
        return Tensor("ReduceSum", self, _whole(axes), keepdims=int(keep))

    def max(self, axis: int) -> "Tensor":
        return Tensor("ReduceMax", self, axes=[axis])

    def any(self, axis: int) -> "Tensor":
        return self.as_real().sum(axis) > 0

    def as_real(self) -> "Tensor":
        return Tensor("Cast", self, to=_onnx().TensorProto.DOUBLE)

    def take(self, positions: Any, axis: int = 0) -> "Tensor":
        return Tensor("Gather", self, _whole(positions), axis=axis)

    def sliced(self, start: int, stop: int, axis: int = 0) -> "Tensor":
        return Tensor("Slice", self, _whole([start]), _whole([stop]), _whole([axis]))

    def transposed(self, *axes: int) -> "Tensor":
        return Tensor("Transpose", self, perm=list(axes or (1, 0)))

    def with_axis(self, axis: int = 0) -> "Tensor":
        return Tensor("Unsqueeze", self, _whole([axis]))

    def flattened(self, axis: int) -> "Tensor":
        """A matrix whose rows are all the axes before `axis`."""
        return Tensor("Flatten", self, axis=axis)


def sqrt(x: Tensor) -> Tensor:
    return Tensor("Sqrt", x)


def log(x: Tensor) -> Tensor:
    return Tensor("Log", x)


def exp(x: Tensor) -> Tensor:
    return Tensor("Exp", x)


def absolute(x: Tensor) -> Tensor:
    return Tensor("Abs", x)


def cube_root(x: Tensor) -> Tensor:
    """Of values that are negative only by rounding."""
    return Tensor("Pow", maximum(x, 0), _real(1 / 3))


def maximum(x: Tensor, other: Any) -> Tensor:
    return Tensor("Max", x, _real(other))


def clip(x: Tensor, low: Any, high: Any) -> Tensor:
    return Tensor("Min", maximum(x, low), _real(high))


def where(condition: Any, x: Any, other: Any) -> Tensor:
    return Tensor("Where", condition, _real(x), _real(other))


def concatenate(parts: Iterable[Tensor], axis: int = 0) -> Tensor:
    return Tensor("Concat", *parts, axis=axis)


def softmax(x: Tensor, axis: int) -> Tensor:
    powers = exp(x - x.max(axis))
    return powers / powers.sum(axis)


def log_ndtr(z: Tensor) -> Tensor:
    """log Φ(z). Runtimes have erf only in single precision, so the tail is a series in t = 2 / (2 + |z| / √2)."""

    def smooth_part(u: Any) -> Any:
        return np.log(erfcx(4 / (u + 1) - 2) / (u + 1))

    x = absolute(z) / np.sqrt(2)
    t = 2 / (x + 2)
    series, doubled = np.polynomial.chebyshev.chebinterpolate(smooth_part, 24), t * 4 - 2
    later = last = t * 0
    for coefficient in series[:0:-1]:  # Clenshaw's recurrence
        later, last = doubled * later - last + coefficient, later
    tail = doubled * later / 2 - last + series[0] + log(t) - x.squared()
    return where(z < 0, tail, log(1 - exp(tail)))


def serialised(
    width: int, outputs: Mapping[str, tuple[Tensor, type, Sequence[int]]], release: str, metadata: Mapping[str, str]
) -> bytes:
    """The model whose input, `Tensor("X")`, is (n, width). Each output has a type, and its shape after the n."""
    onnx = _onnx()
    helper, nodes, constants = onnx.helper, [], []
    names: dict[Any, str] = {}

    def name_of(value: Any) -> str:
        if isinstance(value, Tensor) and not value.inputs:
            return value.operator
        key = id(value) if isinstance(value, Tensor) or value.dtype == object else _content(value)
        if key not in names:
            inputs = [name_of(each) for each in value.inputs] if isinstance(value, Tensor) else None
            names[key] = f"t{len(names)}"
            if inputs is None:
                constants.append(onnx.numpy_helper.from_array(value, names[key]))
            else:
                # Older runtimes name fused nodes after these, and refuse two of one name.
                nodes.append(helper.make_node(value.operator, inputs, [names[key]], names[key], **value.attributes))
        return names[key]

    def described(name: str, kind: type, shape: Sequence[int]) -> Any:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), ["n", *shape])

    for name, (tensor, _, _) in outputs.items():
        source = name_of(tensor)
        nodes.append(helper.make_node("Identity", [source], [name]))
    results = [described(name, kind, shape) for name, (_, kind, shape) in outputs.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "fewfit", [described("X", float, [width])], results, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fewfit",
        producer_version=release,
    )
    helper.set_model_props(model, dict(metadata))
    if sum(len(each.raw_data) for each in constants) > 0.99 * onnx.checker.MAXIMUM_PROTOBUF:
        raise ValueError("the model is larger than the 2 GB that an ONNX file can hold")
    return bytes(model.SerializeToString())


def _onnx() -> Any:
    return require("onnx", "export")


def _content(array: Any) -> tuple[Any, ...]:
    return array.dtype.str, array.shape, array.tobytes()


def _real(value: Any) -> Any:
    """A constant as a matrix at least, since a runtime may fold a scalar into a product in single precision."""
    return value if isinstance(value, Tensor) else np.array(value, np.float64, ndmin=2, order="C")


def _whole(values: Any) -> Any:
    return np.array(values, np.int64, order="C")
