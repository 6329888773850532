"""`softmax`, `log_softmax` and `logsumexp` as `scipy.special` has them, for real input.

They keep its signatures, defaults, result types and special values, and also take `device=`.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core.operation import Operation
from ._core.views import Axes
from ._host.numpy.sums import total
from ._ops.logsumexp import logsumexp as _logsumexp
from ._ops.signed_weights import signed_log
from ._ops.softmax import LOG_SOFTMAX, SOFTMAX
from ._runtime.arguments import Axis, checked_axes, options_of
from ._runtime.devices import DeviceSpec, spec_or_default
from ._runtime.dispatch import dispatch
from ._runtime.host_call import MIN_DEVICE_VALUES

__all__ = ["log_softmax", "logsumexp", "softmax"]

_COMPUTED = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)
_LEAST_LOG_SHARE = -50  # Of the greatest coefficient. A smaller sum may miss terms that underflow.


def softmax(x: ArrayLike, axis: Axis = None, *, device: DeviceSpec = None) -> Any:
    """`exp(x) / sum(exp(x))` along `axis`, which by default is the whole array."""
    return _normalized(SOFTMAX, _as_floats(x), axis, device)


def log_softmax(x: ArrayLike, axis: Axis = None, *, device: DeviceSpec = None) -> Any:
    """The logarithm of `softmax`. Beside a +inf, a finite logit gives -inf."""
    logits = _as_floats(x)
    y = _normalized(LOG_SOFTMAX, logits, axis, device)
    # Such a row has come back as NaN throughout, so its first value tells.
    if y.ndim and np.count_nonzero(np.isnan(y[_first_column(axis, y.ndim)])):
        y[(logits < np.inf) & (logits.max(axis, keepdims=True) == np.inf)] = -np.inf
    return y


def logsumexp(
    a: ArrayLike,
    axis: Axis = None,
    b: ArrayLike | None = None,
    keepdims: bool = False,
    return_sign: bool = False,
    *,
    device: DeviceSpec = None,
) -> Any:
    """`log(sum(b * exp(a)))` along `axis`, which by default is the whole array.

    `a` and `b` broadcast to each other. With `return_sign`, it gives the logarithm of the sum's
    magnitude, and the sign. Without, a negative sum gives NaN.
    """
    logits, weights = _promoted(a, b)
    keepdims, return_sign = bool(keepdims), bool(return_sign)
    if direct := _in_its_own_type(logits, weights, axis, device):
        found = _as_asked(direct, axis, keepdims, return_sign)
    else:
        options: dict[str, Any] = {"keepdims": keepdims, "return_sign": return_sign}
        found = _logsumexp(logits, axis, b=weights, **options, device=device)
    if weights is None or not logits.size:
        return found
    if (is_finite := np.isfinite(found[0] if return_sign else found)).all():
        return found
    # SciPy's special values are those of the plain sum, in which 0 times inf is NaN.
    plain = _as_asked(_plainly(logits, weights, axis), axis, keepdims, return_sign)
    patched = np.where(is_finite, found, plain)
    return (*patched,) if return_sign else patched[()]


def _normalized(operation: Operation, x: NDArray[Any], axis: Axis, device: DeviceSpec) -> Any:
    if x.size and x.dtype in _COMPUTED:
        return dispatch(operation, [x], None, options_of(axis, device))
    axes = checked_axes(axis, x.ndim)
    if any(x.shape[each] == 0 for each in axes):
        raise ValueError(f"x has shape {x.shape}, so its rows along axis={axis} are empty")
    return operation.shortcut(x, axes) if x.ndim else operation.shortcut(x[None], (0,))[0]


@lru_cache(maxsize=256)
def _first_column(axis: Axis, rank: int) -> tuple[slice, ...]:
    axes = checked_axes(axis, rank)
    return tuple(slice(1 if each in axes else None) for each in range(rank))


def _as_floats(x: ArrayLike) -> NDArray[Any]:
    """Integers take the type that `np.exp` would give them."""
    array = _real_array("x", x)
    return array if array.dtype in _COMPUTED else array.astype(np.result_type(array, np.float16))


def _promoted(a: ArrayLike, b: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Python's own numbers have no say in the type, and integers alone give float64."""
    given = {"a": a} if b is None else {"a": a, "b": b}
    arrays = [*map(_real_array, given, given.values())]
    typed = [
        x for x, own in zip(arrays, given.values(), strict=True) if type(own) not in (float, int)
    ]
    has_floats = any(x.dtype.kind == "f" for x in typed)
    dtype = np.result_type(*[x.dtype for x in typed]) if has_floats else np.float64
    logits, *weights = (np.atleast_1d(x.astype(dtype, copy=False)) for x in arrays)
    if not weights:
        return logits, None
    if weights[0].shape != logits.shape:
        logits = np.broadcast_to(logits, np.broadcast_shapes(logits.shape, weights[0].shape))
    return logits, weights[0]


def _real_array(name: str, given: ArrayLike) -> NDArray[Any]:
    array = np.asarray(given)
    if array.dtype.kind not in "fiub":
        advice = "; clsoftmax's main functions take bfloat16 and arrays on a device"
        problem = f"{name} has dtype {array.dtype}, but must hold real numbers of NumPy's own types"
        raise TypeError(problem + (advice if array.dtype.kind in "OV" else ""))
    return array


def _in_its_own_type(
    a: NDArray[Any], b: Any, axis: Axis, device: DeviceSpec
) -> tuple[Any, Any] | None:
    """The result and its sign, or None where the main function is to find them.

    Kernels take no long doubles and no empty arrays. A small call in range is quicker here.
    """
    has_kernel = a.dtype in _COMPUTED and a.size
    is_small = a.size < MIN_DEVICE_VALUES and spec_or_default(device) is None
    if has_kernel and not (is_small and a.dtype != np.float16):
        return None
    axes = checked_axes(options_of(axis, device).axis, a.ndim)
    with np.errstate(all="ignore"):
        top, log_size, sign = _log_sum(a, b, axes)
        if has_kernel and b is not None:
            least = np.log(np.abs(b).max(initial=1)) + _LEAST_LOG_SHARE
            if not least < log_size.min() <= log_size.max() < np.inf:
                return None
        return top + log_size, sign if a.size else sign - 1  # SciPy's sign for an empty sum is -1.


def _log_sum(a: NDArray[Any], b: Any, axes: Axes) -> tuple[Any, Any, Any]:
    """The greatest logit, and measured against it, the logarithm of the sum and its sign."""
    a = a if b is None else np.where(b == 0, -np.inf, a)
    top = a.max(axes, keepdims=True, initial=-np.inf)
    top[~np.isfinite(top)] = 0
    terms, is_top = np.exp(a - top), a == top
    if b is not None:
        terms *= b
    at_top, rest = np.where(is_top, terms, 0), np.where(is_top, 0, terms)
    return top, *signed_log(total(at_top, axes), total(rest, axes))


def _plainly(a: NDArray[Any], b: NDArray[Any], axis: Axis) -> tuple[Any, Any]:
    with np.errstate(all="ignore"):
        sums = (b * np.exp(a)).sum(axis, keepdims=True)
        return np.log(np.abs(sums)), np.sign(sums)


def _as_asked(found: tuple[Any, Any], axis: Axis, keepdims: bool, return_sign: bool) -> Any:
    result, sign = (each if keepdims else each.squeeze(axis)[()] for each in found)
    if return_sign:
        return result, sign
    return np.where((sign < 0) & (result != -np.inf), np.nan, result)[()]
