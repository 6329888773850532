"""Completes the public functions' docstrings with the parameters that many of them share."""

import re
from collections.abc import Callable
from inspect import cleandoc
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SHARED = """\
axis : int, tuple of ints or None
    The axes along which the rows lie. None takes the whole array as one row.
keepdims : bool
    Whether the forward result keeps those axes, with a length of 1.
temperature : float or array
    Divides the logits. It is positive and finite. An array has a value for each row: it
    broadcasts to the logits' shape without the axis, or with 1 in its place.
groups : int
    Cuts one axis into so many equal consecutive parts, each of which is a row.
bias : array, optional
    Is added to the logits after the temperature has divided them. It broadcasts.
mask : array of booleans, optional
    Keeps the positions where it is True, and removes the others, whatever they hold. It
    broadcasts, and may be the int8 of a pyopencl comparison.
causal : bool, "end" or "lengths"
    Keeps the columns j <= i + N - M in row i of each M x N matrix. With "end", N is the axis's
    length; with "lengths", as for a padded cache, it is the row's. True means "end", and is
    refused where that is ambiguous.
lengths : array of integers, optional
    Keeps the first so many positions of each row. It broadcasts to the logits' shape without the
    axis, or with 1 in its place.
window : int, optional
    With `causal`, keeps only the last so many positions up to the diagonal, which is one of them.
softcap : float, optional
    Replaces each finite `z = x / temperature` with `softcap * tanh(z / softcap)`, before any bias.
sink : float or array, optional
    One more logit for each row. It joins the sum as it is, and has no result of its own. An array
    broadcasts as a temperature does.
b : array, optional
    A coefficient of any sign for each term. It broadcasts. A 0 removes its position, whatever that
    holds.
offsets : array of integers
    Segment i is `offsets[i]:offsets[i + 1]`. They run from 0 to the axis's length and never
    decrease. Bad ones are a ValueError on the host, and on a device give NaN wherever no good
    segment lies.
batch_size : int, optional
    The entries from this one on along axis 0 are unused slots. Whatever they hold, their `y` and
    gradient are NaN, and their sum is 0.
logits : array
    Log-probabilities, which need not be normalized.
p_logits : array
    The logits of P, which weighs the terms: in distillation, the teacher's.
q_logits : array
    The logits of Q, in the same shape.
target : array
    An integer label for each row, or probabilities in the shape of `logits`. A label out of range
    is a ValueError on the host, and on a device makes its row NaN.
tokens : array of integers
    In the logits' shape without the axis, or with any number of tokens in its place. One out of
    range is a ValueError on the host, and on a device gives NaN.
weight : array, optional
    A factor for each class.
ignore_index : int
    Rows with this label add nothing, whatever they hold, and their gradient is 0.
label_smoothing : float
    Moves this share of the target, from 0 to 1, evenly onto all classes.
z_loss : float
    Adds `z_loss * logsumexp**2`, unweighted, to the loss of each row that is not ignored.
reduction : "mean", "sum" or "none"
    How the rows' losses are combined. A mean divides by the total weight of the labels that are
    not ignored, or for probabilities by the number of rows.
top_k : int or array, optional
    Keeps so many of the first in rank. 0 keeps all.
top_p : float or array, optional
    Keeps a token if those before it have less than this share of the probability that top-k left.
min_p : float or array, optional
    Keeps the tokens that are at least this many times as likely as the first.
logit_softcap : float, optional
    Replaces each finite logit x with `logit_softcap * tanh(x / logit_softcap)`, before the
    temperature divides it.
logit_bias : array, optional
    Is added to the logits after any cap, and before the temperature divides them. It broadcasts.
bitmask : array of int32, optional
    A grammar's mask for the last axis. It keeps token v where bit `v % 32` of word `v // 32` is 1,
    and removes the tokens past its end.
activation : str or Activation
    One of `ACTIVATIONS`, in any letter case, or a result of `activation`.
dy : array
    The gradient for the forward result, in that result's shape.
dloss : float or array
    The gradient for the loss: a number, or an array in the loss's shape. It scales the gradient
    before that is rounded, as float16 training needs.
accumulate : bool
    Whether to add the gradient to `out`, instead of replacing what that holds.
dtype : dtype, optional
    The result's type: float16, bfloat16, float32 or float64, in NumPy's spelling or PyTorch's, or
    as a string. The input is not copied.
out : array, optional
    Takes the result, and is returned. It has the result's shape and type, and may be an input.
    Without it, the result is a new array of the input's kind: NumPy, pyopencl, PyTorch or CuPy.
device : int, str, Device or a library's device or queue, optional
    Where host arrays run, in any spelling of `get_device`, such as 0, "gpu" or "numpy". An array
    that is on a device runs there. A `pyopencl.CommandQueue` takes the work itself.
"""

_HEADING = "Parameters\n----------\n"
_ENTRY = re.compile(r"^((\w+) : .*\n(?: .*\n)+)", re.MULTILINE)


def _entries(section: str) -> dict[str, str]:
    return {name: entry for entry, name in _ENTRY.findall(section)}


_SHARED_ENTRIES = _entries(_SHARED)


def with_shared_parameters(function: _Function) -> _Function:
    """Gives a numpydoc docstring an entry for each parameter, in the signature's order.

    The docstring needs a Returns section. A Parameters section just before that holds the entries
    that are the function's own, or that replace shared ones.
    """
    if function.__doc__:  # Under `python -OO` there is none.
        start, returns, end = cleandoc(function.__doc__).partition("\nReturns\n")
        summary, _, own = start.partition("\n" + _HEADING)
        entries, code = _SHARED_ENTRIES | _entries(own), function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        section = "".join([entries.get(name, "") for name in names])
        function.__doc__ = f"{summary}\n{_HEADING}{section}{returns}{end}"
    return function
