"""`softmax --check` and `--report`. Only its child processes load drivers."""

from collections.abc import Iterator
from functools import partial

from ... import Device, DeviceError, devices, get_device
from ..._runtime.devices import fault_of, in_order_of_choice, spec_or_default
from .caches import cut_cache_files, damaged_cache, unusable_cache
from .child import HUNG, Crash, in_a_child
from .diagnosis import diagnoses, unlistable_drivers
from .report import described, speeds, versions
from .self_test import failure_of, trials_for

_FIRST_BUILD, _TIMING = "the first build", "the timed calls"

_KINDS = "cpu", "gpu", "opencl", "cuda"

# A check's name, and what went wrong in it, if anything did.
Outcome = tuple[str, str | None]


def check(spec: str | None, in_full: bool) -> bool:
    """Prints a report on the named device, or on all. NumPy alone is no sound set-up."""
    spec = spec and spec.lower()
    if in_full:
        print(versions())
    try:
        chosen = [*in_a_child(partial(_chosen, spec))]
    except Crash as crash:
        print(f"FAILED to list the devices: {crash}\n\n{unusable_cache() or unlistable_drivers()}")
        return False
    except DeviceError:
        _advise({})
        raise

    failures = {device: found for device in chosen if (found := _report(device, in_full))}
    may_be_pocl = any((device.backend, device.kind) == ("opencl", "cpu") for device in chosen)
    if may_be_pocl and (damage := cut_cache_files()):
        print("", *filter(None, [damage, unusable_cache()]), sep="\n")
        return False
    sound = not failures and (spec == "numpy" or any(d.backend != "numpy" for d in chosen))
    if spec is None or not sound:
        _advise(failures)
    return sound


def _chosen(spec: str | None) -> Iterator[Device]:
    if of_kind := _of_kind(spec):
        yield from of_kind
    elif spec is not None:
        yield get_device(spec)
    else:
        if (default := spec_or_default(None)) is None:
            in_order_of_choice()  # PYOPENCL_CTX may be wrong.
        elif not _of_kind(default):
            get_device()  # So may CLSOFTMAX_DEVICE.
        yield from devices()


def _of_kind(spec: object) -> list[Device]:
    """`get_device` would try them, and pass over the ones that are to be reported."""
    found = [d for d in devices() if spec in (d.kind, d.backend)] if spec in _KINDS else []
    return found[:1] if spec == "cpu" else found


def _report(device: Device, in_full: bool) -> Outcome | None:
    """Gives the first failure."""
    print(device, flush=True)
    failures: list[Outcome] = []
    passed = 0
    for name, failure in _outcomes(device):
        if failure:
            heading = "FAILED" if name == _FIRST_BUILD else f"FAILED {name}"
            print(f"  {heading}: {failure}", flush=True)
            failures.append((name, failure))
        passed += not failure
    if passed:
        print(f"  {passed} of {passed + len(failures)} checks passed")
    if in_full and device.backend == "opencl":
        failures += _print_details(device, with_speeds=passed > 0)
    return next(iter(failures), None)


def _print_details(device: Device, with_speeds: bool) -> Iterator[Outcome]:
    """Gives the failures."""
    try:
        for line in in_a_child(partial(described, device)):
            print(f"  {line}")
        for line, failure in in_a_child(partial(speeds, device)) if with_speeds else ():
            print(f"  {line}" + (f"  FAILED: {failure}" if failure else ""), flush=True)
            if failure:
                yield _TIMING, failure
    except DeviceError as crash:
        print(f"  FAILED {_TIMING}: {crash}")
        yield _TIMING, str(crash)


def _outcomes(device: Device, only: str | None = None, **environment: str) -> Iterator[Outcome]:
    """They end at a crash."""
    name = _FIRST_BUILD
    try:
        for message in in_a_child(partial(_run_checks, device, only), **environment):
            if isinstance(message, str):
                name = message
            else:
                yield message
    except DeviceError as crash:
        yield name, str(crash)


def _run_checks(device: Device, only: str | None) -> Iterator[str | Outcome]:
    """Each is announced by its name, so that a crash can be put down to it."""
    if fault := fault_of(device):
        yield _FIRST_BUILD, fault
        return
    for trial in trials_for(device):
        if only in (None, trial.name):
            yield trial.name
            yield trial.name, failure_of(trial, device)


def _advise(failures: dict[Device, Outcome]) -> None:
    remedy = unusable_cache()
    for device, (name, failure) in failures.items():
        if not remedy and device.backend == "opencl" and failure != HUNG and name != _TIMING:
            remedy = damaged_cache(partial(_passes, device, name))
    if remedy and failures:  # Any other would mislead.
        print(f"\n{remedy}")
        return

    for device, (name, _) in failures.items():
        if name not in (_FIRST_BUILD, _TIMING):
            print(
                f"\nThe driver of device {device.index} is at fault. Update it, or choose another "
                "device with CLSOFTMAX_DEVICE."
            )
    cannot_build = [device for device, (name, _) in failures.items() if name == _FIRST_BUILD]
    for diagnosis in in_a_child(partial(diagnoses, cannot_build)):
        print(f"\n{diagnosis}")


def _passes(device: Device, name: str, **environment: str) -> bool:
    return not any(failure for _, failure in _outcomes(device, name, **environment))
