"""The list of devices, as a table or as JSON."""

import json
from dataclasses import asdict

from .. import Device


def format_devices(devices: list[Device]) -> str:
    table = [("index", "backend", "kind", "memory", "float64", "name")]
    for device in devices:
        memory = f"{device.limits.memory / 2**30:.1f} GiB" if device.limits.memory else "-"
        float64 = "yes" if device.limits.float64 else "no"
        table.append((str(device.index), device.backend, device.kind, memory, float64, device.name))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def devices_as_json(devices: list[Device]) -> str:
    records = [asdict(device) for device in devices]
    for record in records:
        record.update(record.pop("limits"))
    return json.dumps(records, indent=2)
