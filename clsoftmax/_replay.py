"""Does again what a job did, for other arrays of the same form. Every microsecond here shows."""

from collections.abc import Callable
from typing import Any

from ._arrays import NUMPY
from ._arrays.kind import DeviceKind, Kind
from ._arrays.overlap import safe_distance
from ._backends.base import DeviceView
from ._backends.numpy.plain_softmax import is_plain_softmax, plain_softmax
from ._call import Call
from ._errors import DeviceError
from ._fitting import fitted
from ._job import Job, reads_its_results
from ._kernels.launch import program_for
from ._routing import is_one_piece, runner_for

# Takes the inputs and any `out`, and gives the results. None leaves the call to a job.
Replay = Callable[[list[Any]], Any]


def replay_of(job: Job, call: Call, kind: Kind) -> Replay | None:
    """`call` is what the job ran."""
    if job.fell_back or any(0 in view.shape for view in call.outputs):
        return None
    if isinstance(call.outputs[0], DeviceView):
        one_queue = all(getattr(view, "queue", None) is job.recipe.queue for view in call.views)
        return _on_device(job, call, kind) if one_queue and isinstance(kind, DeviceKind) else None
    if call is not job.call:
        return None
    plain = is_plain_softmax(call.operation, call.inputs[0], call.axes, call.temperature)
    same_layout = kind is NUMPY and job.new and job.new[0].strides == job.like.strides
    if plain and same_layout and job.recipe.queue is None and is_one_piece(call):
        (axis,) = call.axes
        return lambda arrays: plain_softmax(arrays[0], axis)
    return _on_host(job, kind)


def _on_device(job: Job, call: Call, kind: DeviceKind) -> Replay:
    first_output, lead = len(call.inputs), call.operation.lead
    queue, place = call.inputs[lead].queue, kind.place
    run = program_for(queue.context, call).runner(queue)
    makers = [kind.maker(array, job.like) for array in job.new]
    has_out, several = len(makers) < len(call.outputs), len(call.outputs) > 1
    distances = [safe_distance(call.outputs[0], view) for view in call.inputs]

    def replay(arrays: list[Any]) -> Any:
        if has_out:
            out = arrays[-1]
            for array, distance in zip(arrays, distances, strict=False):
                if array is not out and kind.distance(array, out) < distance:
                    return None
            kind.note_written(out)
        for make in makers:
            arrays.append(make(arrays[lead]))
        run([*map(place, arrays)])
        return arrays[first_output:] if several else arrays[-1]

    return replay


def _on_host(job: Job, kind: Kind) -> Replay:
    recipe, first_output = job.recipe, len(job.call.inputs)
    lead, has_out = recipe.operation.lead, len(job.new) < len(job.call.outputs)
    empty = kind.empty_like if recipe.operation.elementwise else kind.empty
    run = runner_for(recipe.queue, job.call)
    extras = [
        (i, job.names[i], operand)
        for i, operand in enumerate(recipe.operation.inputs)
        if not operand.sets_type
    ]

    def replay(arrays: list[Any]) -> Any:
        views = [kind.view("", array) for array in arrays]
        for i, name, operand in extras:  # Their checks look at what they hold.
            views[i] = fitted(name, views[i], operand, recipe.frame)
        if has_out:
            kind.note_written(arrays[-1])
        new = [empty(arrays[lead], views[lead], *result) for result in recipe.new]
        views += [kind.view("", array) for array in new]
        call = recipe.call(views[:first_output], views[first_output:])
        try:
            run(call)
        except DeviceError:
            if not recipe.may_fall_back or reads_its_results(call):
                raise
            return None
        results = [*arrays[first_output:], *map(kind.as_result, new)]
        return results if len(results) > 1 else results[0]

    return replay
