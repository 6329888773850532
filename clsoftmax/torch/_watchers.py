"""Tells whether a call must pass through PyTorch's dispatcher, to be seen there."""

import torch
from torch._C import _are_functorch_transforms_active, _is_torch_function_mode_enabled, _is_tracing
from torch._C import _len_torch_dispatch_stack as _dispatch_modes
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils._device import DeviceContext


def is_watched() -> bool:
    """By a compiler, a tracer, a transform or a mode, none of which can see a kernel of ours."""
    return bool(
        is_dynamo_compiling()
        or _dispatch_modes()
        or _are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or _is_tracing()
        or (_is_torch_function_mode_enabled() and not _modes_only_set_a_device())
    )


def _modes_only_set_a_device() -> bool:
    modes = torch.overrides._get_current_function_mode_stack()
    return all(type(mode) is DeviceContext for mode in modes)
