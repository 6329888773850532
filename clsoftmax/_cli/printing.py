"""What the command prints."""

from dataclasses import asdict
from typing import IO

import numpy as np

from .. import Device
from .progress import Progress
from .table import Table

_BLOCK = 2**16  # Values.


def write_text(table: Table, decimals: int | None, file: IO[bytes], progress: Progress) -> None:
    """A line for each row along the last axis. None stands for the shortest exact text."""
    values = np.atleast_1d(table.values)
    ends = None if table.lengths is None else np.cumsum(table.lengths)
    as_text = decimals is None and values.itemsize < 8  # Python would print a float64's digits.
    field = b"%s" if as_text else b"%r" if decimals is None else b"%%.%df" % decimals
    for start in range(0, values.size, _BLOCK):
        progress.show("writing", start / values.size)
        block = values.flat[start : start + _BLOCK]
        fields = np.full(len(block), field + b" ")
        if ends is None:
            last = np.arange(~start % values.shape[-1], len(block), values.shape[-1])
        else:
            last = ends[slice(*ends.searchsorted([start, start + len(block)], "right"))] - start - 1
        fields[last] = field + b"\n"
        numbers = [str(n).encode() for n in block] if as_text else block.astype(float).tolist()
        file.write(fields.tobytes() % tuple(numbers))


def format_devices(devices: list[Device]) -> str:
    table = [("index", "backend", "kind", "memory", "float64", "name")]
    for device in devices:
        memory = f"{device.limits.memory / 2**30:.1f} GiB" if device.limits.memory else "-"
        float64 = "yes" if device.limits.float64 else "no"
        table.append((str(device.index), device.backend, device.kind, memory, float64, device.name))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def devices_as_json(devices: list[Device]) -> str:
    import json  # Other runs need not wait for it.

    records = [asdict(device) for device in devices]
    for record in records:
        record.update(record.pop("limits"))
    return json.dumps(records, indent=2)
