"""Other libraries. Each gives None where it does not apply."""

import os
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from .cells import ATTENTION_TEMPERATURE, labels_for
from .measure import Run, allocating, rows_of

_LIGER_MAX_LENGTH = 65536


class Peer(NamedTuple):
    module: str
    prepare: Callable[[str, Any, bool], Run | None]  # From a task, its input, and "on a GPU?"

    @property
    def version(self) -> str | None:
        return version(self.module) if find_spec(self.module) else None


def as_tensor(x: Any, gpu: bool) -> Any:
    import torch

    tensor = torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name))
    return tensor.cuda() if gpu else tensor


def on_torch(compute: Callable[[], Any], gpu: bool) -> Run:
    import torch

    return allocating(
        compute, lambda _: gpu and torch.cuda.synchronize(), lambda y: y.double().cpu().numpy()
    )


def _on_tensors(x: Any, gpu: bool, compute: Callable[[Any, Any], Any]) -> Run | None:
    import torch

    if gpu and not torch.cuda.is_available():
        return None
    tensor = as_tensor(x, gpu)
    return on_torch(partial(compute, tensor, torch.full_like(tensor, torch.nan)), gpu)


def _composed(task: str, x: Any, gpu: bool) -> Callable[[Any], Any] | None:
    """The tasks that take PyTorch several steps."""
    import torch

    if task == "loss":
        labels = as_tensor(labels_for(x.shape), gpu and torch.cuda.is_available())
        both = torch.func.grad_and_value(torch.nn.functional.cross_entropy)
        return lambda tensor: both(tensor, labels)

    def attention(scores: Any) -> Any:
        positions = torch.arange(scores.shape[-1], device=scores.device)
        later = positions > positions[:, None]
        return (scores / ATTENTION_TEMPERATURE).masked_fill(later, -torch.inf).softmax(-1)

    return attention if task == "attention" else None


def _first(results: Any) -> Any:
    return results[0] if isinstance(results, tuple) else results


def _torch(task: str, x: Any, gpu: bool) -> Run | None:
    import torch

    if composed := _composed(task, x, gpu):
        return _on_tensors(x, gpu, lambda tensor, _: _first(composed(tensor)))
    compute = {
        "softmax": lambda tensor, out: torch.softmax(tensor, 1, out=out),
        "sigmoid": lambda tensor, out: torch.sigmoid(tensor, out=out),
        "tanh": lambda tensor, out: torch.tanh(tensor, out=out),
        "gelu": lambda tensor, out: torch.ops.aten.gelu.out(tensor, out=out),
    }.get(task)
    return _on_tensors(x, gpu, compute) if compute else None


def _torch_compile(task: str, x: Any, gpu: bool) -> Run | None:
    import torch

    function = (lambda t: torch.softmax(t, 1)) if task == "softmax" else _composed(task, x, gpu)
    if function is None:
        return None
    torch.compiler.reset()  # Or it would give up compiling after a few shapes.
    compiled = torch.compile(function, dynamic=False)
    return _on_tensors(x, gpu, lambda tensor, _: _first(compiled(tensor)))


def formula_on_torch(formula: Any, operands: list[Any], gpu: bool, compiled: bool) -> Run:
    """The formula takes the `torch` module, and then the operands."""
    import torch

    tensors = [as_tensor(each, gpu) for each in operands]
    if compiled:
        torch.compiler.reset()
        formula = torch.compile(formula, dynamic=False)
    return on_torch(lambda: _first(formula(torch, *tensors)), gpu)


def _liger_loss(x: Any) -> Run:
    """Its forward pass leaves the gradient in the logits, so they are put back for the check."""
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

    original, labels = as_tensor(x, gpu=True), as_tensor(labels_for(x.shape), gpu=True)
    tensor = original.clone().requires_grad_()
    run = on_torch(lambda: LigerCrossEntropyFunction.apply(tensor, labels, None), gpu=True)

    def fetch(start: int, shape: tuple[int, ...]) -> Any:
        tensor.data.copy_(original)
        run.call()
        return rows_of(tensor.data, start, shape).double().cpu().numpy()

    return run._replace(fetch=fetch)


def _liger(task: str, x: Any, gpu: bool) -> Run | None:
    if task == "loss" and gpu:
        return _liger_loss(x)
    if task != "softmax" or not gpu or x.ndim != 2 or x.shape[1] > _LIGER_MAX_LENGTH:
        return None
    from liger_kernel.ops.softmax import LigerSoftmaxFunction

    return _on_tensors(x, gpu, lambda tensor, _: LigerSoftmaxFunction.apply(tensor))


def _jax(task: str, x: Any, gpu: bool) -> Run | None:
    if task != "softmax":
        return None
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Leave the others memory.
    import jax

    if gpu and jax.default_backend() != "gpu":
        return None
    array = jax.device_put(x, jax.devices("gpu" if gpu else "cpu")[0])
    softmax = jax.jit(lambda logits: jax.nn.softmax(logits, 1))
    return allocating(lambda: softmax(array), jax.block_until_ready)


def _onnxruntime(task: str, x: Any, gpu: bool) -> Run | None:
    if task != "softmax" or gpu or x.dtype != np.float32 or not find_spec("onnx"):
        return None
    import onnxruntime
    from onnx import TensorProto, helper

    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, x.shape)] for name in "xy")
    graph = helper.make_graph([helper.make_node("Softmax", ["x"], ["y"], axis=1)], "softmax", *ends)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    options = onnxruntime.SessionOptions()
    # Its idle threads would spin through the next contender's turn.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )

    out = np.full_like(x, np.nan)
    binding = session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_output("y", "cpu", 0, np.float32, x.shape, out.ctypes.data)
    return Run(lambda: session.run_with_iobinding(binding), fetch=partial(rows_of, out))


def _scipy(task: str, x: Any, gpu: bool) -> Run | None:
    if task != "softmax" or gpu or x.dtype != np.float32:
        return None
    from scipy.special import softmax

    return allocating(lambda: softmax(x, 1))


PEERS = {
    "torch": Peer("torch", _torch),
    "compile": Peer("torch", _torch_compile),
    "jax": Peer("jax", _jax),
    "liger": Peer("liger_kernel", _liger),
    "onnxruntime": Peer("onnxruntime", _onnxruntime),
    "scipy": Peer("scipy", _scipy),
}
