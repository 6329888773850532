"""GPUs that we do not have, as their drivers describe them to PyOpenCL."""

from types import SimpleNamespace

import pyopencl as cl

_AMD = "cl_khr_fp64 cl_khr_subgroups cl_amd_device_attribute_query"
_INTEL = "cl_khr_subgroups cl_intel_subgroups cl_intel_required_subgroup_size"


def card(name, extensions="", units=16, group=256, gibibytes=2, integrated=False, **changes):
    reports = {
        "name": name,
        "type": cl.device_type.GPU,
        "platform": SimpleNamespace(name="", version=""),
        "version": "OpenCL 3.0",
        "opencl_c_version": "OpenCL C 2.0",
        "driver_version": "",
        "max_num_sub_groups": 0,
        "extensions": extensions,
        "global_mem_size": gibibytes << 30,
        "max_mem_alloc_size": gibibytes << 30,
        "local_mem_size": 64 * 1024,
        "local_mem_type": cl.device_local_mem_type.LOCAL,
        "max_work_group_size": group,
        "max_work_item_sizes": [1024] * 3,
        "max_compute_units": units,
        "single_fp_config": cl.device_fp_config.DENORM | cl.device_fp_config.FMA,
        "host_unified_memory": integrated,
    }
    return SimpleNamespace(**reports | changes)


# Each is named as its compiler names it.
MI210 = card("gfx90a", _AMD, 104, 256, 54, version="OpenCL 2.0")
RX_7900_XTX = card("gfx1100", _AMD, 48, 256, 20, version="OpenCL 2.0")
UHD_620 = card("kbl", f"cl_khr_fp64 {_INTEL}", 24, 256, 3, integrated=True)
IRIS_XE = card("tgllp", _INTEL, 96, 512, 3, integrated=True)
ARC_A770 = card("acm-g10", _INTEL, 512, 1024, 3)
