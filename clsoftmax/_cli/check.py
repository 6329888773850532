"""`softmax --check`."""

from .. import Device, DeviceError, devices, get_device
from .._devices import fault_of
from .diagnosis import diagnoses
from .self_test import failure_of, trials_for


def check(spec: str | None) -> bool:
    """Prints a report on the named device, or on all. NumPy alone is no sound set-up."""
    try:
        named = get_device(spec)  # With None too, since CLSOFTMAX_DEVICE may be wrong.
    except DeviceError:
        _print_diagnoses()
        raise
    chosen = devices() if spec is None else [named]
    sound = all([_passes(device) for device in chosen])  # A list, so that each is tried.
    if spec is None or not sound:
        _print_diagnoses()
    return sound and (spec is not None or len(chosen) > 1)


def _passes(device: Device) -> bool:
    print(device, flush=True)
    if fault := fault_of(device):
        print(f"  FAILED: {fault}")
        return False
    trials, failed = trials_for(device), 0
    for trial in trials:
        if failure := failure_of(trial, device):
            print(f"  FAILED {trial.name}: {failure}", flush=True)
            failed += 1
    print(f"  {len(trials) - failed} of {len(trials)} checks passed")
    if failed:
        print("  Update this device's driver, or choose another device with CLSOFTMAX_DEVICE.")
    return not failed


def _print_diagnoses() -> None:
    for diagnosis in diagnoses():
        print(f"\n{diagnosis}")
