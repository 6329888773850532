"""Does again what a job did, for other arrays of the same form. Every microsecond here shows."""

from collections.abc import Callable
from typing import Any

from ._arrays.kind import DeviceKind, Kind
from ._arrays.overlap import safe_distance
from ._backends import numpy as numpy_backend
from ._backends.base import DeviceView
from ._call import Call
from ._job import Job
from ._kernels.launch import program_for
from ._staging import run_on

# Takes the inputs and any `out`, and gives the results. None leaves the call to a job.
Replay = Callable[[list[Any]], Any]


def replay_of(job: Job, call: Call, kind: Kind) -> Replay | None:
    """`call` is what the job ran."""
    if any(0 in view.shape for view in call.outputs):
        return None
    if isinstance(call.outputs[0], DeviceView):
        one_queue = all(view.queue is job.recipe.queue for view in call.inputs + call.outputs)
        return _on_device(job, call, kind) if one_queue and isinstance(kind, DeviceKind) else None
    whole = call is job.call and all(array.shape for array in job.new)
    return _on_host(job, kind) if whole else None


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

    def replay(arrays: list[Any]) -> Any:
        if has_out:
            kind.note_written(arrays[-1])
        views = [kind.view("", array) for array in arrays]
        for shape in recipe.new_shapes:
            arrays.append(empty(arrays[lead], views[lead], shape, recipe.dtype))
            views.append(kind.view("", arrays[-1]))
        call = recipe.call(views[:first_output], views[first_output:])
        if recipe.queue is None:
            numpy_backend.run(call)
        else:
            run_on(recipe.queue, call)
        return arrays[first_output:] if len(call.outputs) > 1 else arrays[-1]

    return replay
