"""The gradient for a sink, which is its probability times what pulls on the row's sum."""

from torch import Tensor

from ._rows import Rows, real_type, times
from ._schema import FOR_EACH_ROW, Arguments
from ._shares import shares_of_sum, where_kept


def sink_gradient(function: str, given: Arguments) -> Tensor:
    sink, given = given["sink"], _groups_as_rows(given) if given.get("groups", 1) > 1 else given
    rows, real = Rows(given["x"], given), real_type(given["x"], given["dy"])
    aligned, dy = rows.aligned(given["sink"]).to(real), given["dy"].to(real)
    if function == "logsumexp":
        pulls = rows.aligned(dy)
    elif function == "softmax":
        pulls = -rows.sum(times(given["y"].to(real), dy))
    else:
        pulls = -rows.sum(dy.where(where_kept(given["y"], given), 0))
    gradients = times(pulls, shares_of_sum(given, real)(aligned))
    return gradients.sum_to_size(aligned.shape).reshape(sink.shape).to(sink.device)


def _groups_as_rows(given: Arguments) -> Arguments:
    """The same call along a new axis, since `logsumexp` takes no groups."""
    x, rows = given["x"], Rows(given["x"], given)
    (axis,), given = rows.axes, given | {"mask": where_kept(x, given)}
    changed = {"axis": axis + 1, "groups": 1, "causal": False, "lengths": None, "window": None}
    shape = *x.shape[:axis], given["groups"], x.shape[axis] // given["groups"], *x.shape[axis + 1 :]
    for name in "x", "y", "dy", "bias", "mask":
        if given[name] is not None:
            changed[name] = given[name].to(x.device).expand(x.shape).reshape(shape)
    for name in FOR_EACH_ROW:
        if isinstance(given[name], Tensor):
            changed[name] = rows.aligned(given[name]).unsqueeze(axis)
    return given | changed
