"""What a call's arguments settle, whatever its arrays' extents, addresses and contents."""

from itertools import combinations, product
from typing import Any

from .._arrays import kind_of, view_of
from .._backends.base import Queue
from .._core.dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType, promote
from .._core.operands import BIAS, BITMASK, OFFSETS, TEMPERATURE, Holds, Operand, Span
from .._core.operation import Operation
from .._core.overlap import overlap
from .._core.views import WIDEST_ACCESS, DeviceView, View
from .._kernels.plan.model import Workload, workload_for
from .arguments import Options, checked_axes, only_axis
from .placement import require_float64, shared_queue
from .values import is_checked

_ADVICE_ON_NUMBERS = "; pass numbers to be added, such as 0 and -inf, as bias="


def names_of(operation: Operation, options: Options) -> list[str]:
    """The operands' names, as the caller knows them."""
    names = [operand.argument or operand.name for operand in operation.operands]
    if options.in_place:
        names[0] = names[len(operation.inputs)] = options.in_place
    return names


def views_of(operation: Operation, options: Options, arrays: list[Any]) -> list[Any]:
    """`arrays` has the inputs, and then any outputs that the caller gave."""
    names, first_output = names_of(operation, options), len(operation.inputs)
    for i in range(first_output, len(arrays)):
        kind_of(arrays[i]).check_writable(names[i], arrays[i])
    return [*map(_view_of, names, arrays)]


def _view_of(name: str, array: Any) -> View:
    try:
        return view_of(name, array)
    except TypeError as error:
        if name != "offsets":  # Whatever is wrong with those, it is a ValueError.
            raise
        raise ValueError(f"offsets={array!r:.80} must be an array of integers: {error}") from error


class CallSpec:
    """The constructor refuses arguments whose types, ranks or places do not fit together."""

    def __init__(
        self, operation: Operation, options: Options, arrays: list[Any], views: list[Any] | None
    ) -> None:
        views = views or views_of(operation, options, arrays)
        self.operation, self.options, self.names = operation, options, names_of(operation, options)
        self.first_output = len(operation.inputs)
        self.kinds: list[Any] = [*map(kind_of, arrays)]
        self.outs = range(self.first_output, len(arrays))  # The outputs that the caller gave.
        self.apart = [*combinations(self.outs, 2)]  # Other operands may be one array.
        lists = [i for i in self.outs if operation.operands[i].is_list]
        self.apart += product(range(self.first_output), lists)
        of_segments = [i for i, each in enumerate(operation.inputs) if each.per_segment]
        self.apart += product(of_segments, self.outs)
        if options.accumulate and not self.outs:
            raise ValueError("accumulate=True adds to out, but out is None")
        for i in self.outs:
            if not views[i].writable:
                raise ValueError(f"{self.names[i]} is read-only")
        self.axes = checked_axes(options.axis, len(views[operation.lead].shape))
        for name in filter(operation.has, ["lengths", "offsets"]):
            only_axis(self.axes, name)
        if operation.on_tokens:
            only_axis(self.axes, operation.name)

        given = [*zip(self.names, operation.operands, views, strict=False)]
        for entry in given:
            _check_type(*entry, of_rows=bool(operation.statistic))
        self.dtypes = [view.dtype for view in views]
        inputs = given[: self.first_output]
        self._deciding = _deciding_type(inputs)
        self.needs_float64 = options.dtype is FLOAT64 or any(
            view.dtype is FLOAT64 and (view.queue or not _is_weak(operand, view))
            for _, operand, view in given
        )
        # These have the lead's shape as they are, and the others must be fitted to it.
        self.full = [i for i, each in enumerate(operation.operands) if _is_full(each)]
        self.fitted = [i for i in range(len(operation.operands)) if i not in self.full]
        self.checked = [i for i in self.fitted if is_checked(operation.operands[i])]

        # Small operands on the host are sent after the others, if those are on a device.
        on_host = [i for i, (_, operand, view) in enumerate(inputs) if _may_follow(operand, view)]
        staying = [i for i in (operation.lead, *range(len(views))) if i not in on_host]
        self.queue = shared_queue([(self.names[i], views[i]) for i in staying], options.device)
        self.sent, self.like = (on_host, staying[0]) if self.queue else ([], operation.lead)
        self.kind = self.kinds[self.like]
        self.is_uniform = len({(views[i].queue, self.kinds[i]) for i in staying}) == 1
        self.results = slice(self.first_output, None) if len(operation.outputs) > 1 else -1
        if self.queue:  # Host arrays have no types yet, since their size has a say in their device.
            real, results = self.types_on(self.queue)
            self.new = [*zip(operation.outputs, results, strict=True)][len(self.outs) :]
            self.workload = self._workload(views, real, results)

    def _workload(self, views: list[Any], real: DType, results: list[DType]) -> Workload:
        dtypes = [*self.dtypes[: self.first_output], *results]
        if not self.queue.context.adapter.limits.float64:  # What is sent is narrowed on the way.
            dtypes = [FLOAT32 if dtype is FLOAT64 else dtype for dtype in dtypes]
        misalignments = [view.address % WIDEST_ACCESS if view.queue else 0 for view in views]
        misalignments += [0] * len(self.new)
        accumulate = self.options.accumulate
        return workload_for(self.operation, (*dtypes,), real, accumulate, (*misalignments,))

    def types_on(self, queue: Queue | None) -> tuple[DType, list[DType]]:
        """The type of the arithmetic and those of the results. None stands for NumPy."""
        natural = promote([each if each.is_float else FLOAT64 for each in self._deciding.values()])
        if queue and not queue.context.adapter.limits.float64:
            require_float64(queue.context.adapter, self.needs_float64)
            natural = FLOAT32 if natural is FLOAT64 else natural
        real = FLOAT64 if FLOAT64 in (natural, self.options.dtype) else FLOAT32
        fixed = {Holds.REALS: real, Holds.COLUMNS: INT64}
        usual = self.options.dtype or natural
        first, *others = [fixed.get(each.holds, usual) for each in self.operation.outputs]
        results = [self.options.dtype or first, *others]

        for i, result in zip(self.outs, results, strict=False):
            if self.dtypes[i] is not result:
                why = "".join(
                    f", as {name} is" for name, t in self._deciding.items() if t is result
                )
                why = ", as dtype= asks" if result is self.options.dtype else why
                has = f"{self.names[i]} has dtype {self.dtypes[i].name}"
                raise TypeError(f"{has}, but the result is {result.name}{why}")
        return real, results

    def check_outs_are_apart(self, views: list[View]) -> None:
        for i, j in self.apart:
            if overlap(views[i], views[j]):
                raise ValueError(f"{self.names[i]} and {self.names[j]} overlap; they must be apart")


def _check_type(name: str, operand: Operand, view: View, of_rows: bool) -> None:
    if isinstance(view, DeviceView) and view.address % view.dtype.itemsize:
        raise ValueError(f"{name} starts at an offset that is no whole {view.dtype.name} element")
    if 0 in view.shape and view.from_python:  # An empty list has no type.
        return
    problem = f"{name} has dtype {view.dtype.name}, but must hold"
    # PyOpenCL's comparisons give int8.
    on_opencl = view.queue is not None and view.queue.context.adapter.backend == "opencl"
    holds_flags = view.dtype is BOOL or (on_opencl and view.dtype.name == "int8")
    if operand.holds is Holds.FLAGS and not holds_flags:
        added = _ADVICE_ON_NUMBERS if view.dtype.is_float else ""
        raise TypeError(f"{problem} booleans, True to keep. For 1 and 0, pass {name} != 0{added}")
    if operand.holds is Holds.COLUMNS and not view.dtype.is_integer:
        raise (ValueError if operand == OFFSETS else TypeError)(f"{problem} integers")
    if operand == BITMASK and view.dtype.itemsize != 4 and not view.from_python:
        raise TypeError(f"{problem} int32, with 32 tokens to a word")
    is_bias = operand == BIAS or operand.name == "logit_bias"
    if (is_bias or _is_option(operand)) and view.dtype is BOOL:
        advice = "; pass booleans as mask=" if is_bias and of_rows else ""
        raise TypeError(f"{problem} numbers{advice}")


def _is_full(operand: Operand) -> bool:
    return operand.span is Span.ELEMENT and not operand.broadcasts


def _is_option(operand: Operand) -> bool:
    return operand == TEMPERATURE or operand.domain is not None


def _is_weak(operand: Operand, view: View) -> bool:
    """Whether it takes the type of the arrays beside it, as a Python number does in NumPy."""
    lone_number = view.queue is None and not view.shape and not operand.sets_type
    return view.from_python or lone_number or _is_option(operand)


def _may_follow(operand: Operand, view: View) -> bool:
    weak = _is_weak(operand, view) and not operand.sets_type
    return view.queue is None and (operand.may_be_sent or weak)


def _deciding_type(inputs: list[tuple[str, Operand, View]]) -> dict[str, DType]:
    setting = [(name, view) for name, operand, view in inputs if operand.sets_type]
    arrays = [(name, view) for name, view in setting if view.shape or not view.from_python]
    # The other operands count only where an array would be narrowed.
    wide = [
        (name, view)
        for name, operand, view in inputs
        if operand.holds is Holds.REALS and view.dtype is FLOAT64
        if view.shape and not _is_weak(operand, view)
    ]
    return {name: view.dtype for name, view in (arrays or setting) + wide}
