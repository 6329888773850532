"""The usual faults of a set-up, each with its remedy."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from importlib import import_module, metadata
from pathlib import Path

from ... import Device, devices
from ..._runtime.devices import adapter_of
from .caches import unusable_cache

_NVIDIA_OPENCL, _NVIDIA_CUDA = "libnvidia-opencl.so.1", "libcuda.so.1"
_POCL_FROM_PIP = "pocl-binary-distribution"

_INSTALL_POCL = """
  Debian, Ubuntu   sudo apt-get install pocl-opencl-icd
  Fedora           sudo dnf install pocl
  Arch             sudo pacman -S pocl
  conda            conda install -c conda-forge pocl-cpu"""


def diagnoses(broken: Sequence[Device] = ()) -> Iterator[str]:
    """The `broken` devices cannot build a kernel."""
    yield from _of_opencl([device for device in devices() if device.backend == "opencl"], broken)
    if _loads(_NVIDIA_CUDA) and not any(device.backend == "cuda" for device in devices()):
        yield (
            "NVIDIA's driver is installed, but CUDA lists no device. It needs a GPU that "
            "nvidia-smi and CUDA_VISIBLE_DEVICES show, and the cu13 extra (cu12 for an older "
            'driver):\n  pip install "cuda-core[cu13]"'
        )


def unlistable_drivers() -> str:
    place = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    files = "".join(f"\n  {path}" for path in sorted(place.glob("*.icd")) or [place])
    return (
        "A driver fails as soon as it is loaded. To find which, set OCL_ICD_VENDORS to each of "
        f"these in turn; then update or remove it:{files}"
    )


def _of_opencl(listed: list[Device], broken: Sequence[Device]) -> Iterator[str]:
    try:
        import_module("pyopencl")
    except Exception as error:  # It opens its cache too.
        reinstall = "pip install --force-reinstall pyopencl"
        yield unusable_cache() or f"PyOpenCL cannot be imported ({error}):\n  {reinstall}"
        return

    unregistered = _loads(_NVIDIA_OPENCL) and not any(map(_is_nvidias, listed))
    if unregistered:
        yield (
            "NVIDIA's OpenCL driver is installed, but lists no device. Containers often lack the "
            ".icd file that registers it:\n"
            f"  mkdir -p ~/icd && echo {_NVIDIA_OPENCL} > ~/icd/nvidia.icd\n"
            "  export OCL_ICD_VENDORS=~/icd"
        )

    if not listed and (remedy := unusable_cache()):
        yield remedy
        return  # The remedies below would mislead.

    if not (listed or unregistered):
        yield f"No OpenCL driver was found. Install your GPU's, or PoCL for the CPU:{_INSTALL_POCL}"
    if not listed and (folder := os.environ.get("OCL_ICD_VENDORS")):
        yield f"OCL_ICD_VENDORS is set, so drivers are looked for in {folder} alone."

    if any(device.kind == "cpu" for device in broken) and _is_installed(_POCL_FROM_PIP):
        yield (
            "The PoCL that pip installs cannot build kernels for recent CPUs. Remove it, and "
            f"install another:\n  pip uninstall {_POCL_FROM_PIP}{_INSTALL_POCL}"
        )
    elif broken:
        yield (
            f"The driver of device {broken[0].index} cannot build a kernel. Update or reinstall "
            "it; with -v, this check shows what its compiler says."
        )


def _is_nvidias(device: Device) -> bool:
    adapter = adapter_of(device)
    return bool(adapter and adapter.target.ptx) or "NVIDIA" in device.name


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _is_installed(distribution: str) -> bool:
    return any(metadata.distributions(name=distribution))
