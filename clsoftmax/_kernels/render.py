"""Turns a kernel variant into source text, through the Mako templates in cl/."""

from functools import cache
from typing import Any, NamedTuple

from .._backends.base import Target
from .._dtypes import FLOAT64, UINT8, DType
from .._operands import Holds, Operand
from .._operations import Operation
from .layout import size_names
from .plan import model
from .plan.model import Geometry

_LOSS_REALS = "on_target", "off_target", "z_loss", "loss_scale"


class Variant(NamedTuple):
    """All that is compiled into a kernel. None of it is text from a user."""

    target: Target
    operation: Operation
    geometry: Geometry
    step_sizes: tuple[str, ...]
    dtypes: tuple[DType, ...]
    offsets: DType | None
    ramps: tuple[str, ...]
    scratch: bool
    row_rank: int
    column_rank: int
    accumulate: bool
    extreme_temperature: bool

    @property
    def name(self) -> str:
        return f"{self.operation.name}_kernel"  # OpenCL C has a `normalize` of its own.


class _Array(NamedTuple):
    operand: Operand
    dtype: DType
    written: bool

    def __getattr__(self, name: str) -> Any:
        return getattr(self.operand, name)

    @property
    def pointer(self) -> str:
        return f"GLOBAL {'' if self.written else 'const '}{self.dtype.c_name}*"

    def vector_type(self, width: str) -> str:
        name = self.dtype.c_name
        return {"i64": "long", "u64": "ulong"}.get(name, name) + width if width else name

    @property
    def padding(self) -> str:
        return {Holds.LOGITS: "-INFINITY", Holds.LABELS: "NAN"}.get(self.operand.holds, "0")


def render(variant: Variant) -> str:
    operation = variant.operation
    arrays = [
        _Array(operand, dtype, written=i >= len(operation.inputs))
        for i, (operand, dtype) in enumerate(zip(operation.operands, variant.dtypes, strict=True))
    ]
    inputs, outputs = arrays[: len(operation.inputs)], arrays[len(operation.inputs) :]
    offsets = [_Array(Operand("offsets"), variant.offsets, False)] if variant.offsets else []
    scratch = [_Array(Operand("scratch"), UINT8, True)] if variant.scratch else []
    # Kernels move these as `real`s, and read the others one by one.
    operands = [each for each in arrays if not each.is_table and each.holds is not Holds.COLUMNS]

    return _render(
        "/kernel.cl",
        **variant._asdict(),
        kernel_name=variant.name,
        arrays=[*inputs, *offsets, *outputs, *scratch],
        named={array.name: array for array in arrays},
        sizes=_size_names(variant),
        reals=["inverse_temperature", *(_LOSS_REALS if operation.of_loss else [])],
        strided=[*(array.name for array in arrays if not array.is_table), *variant.ramps],
        operands=operands,
        element_operands=[each for each in operands if each.per_element],
        element_inputs=[each for each in inputs if each.per_element],
        row_inputs=[each for each in operands if each.per_row and not each.written],
        row_outputs=[each for each in outputs if each.per_row],
        label_values=["counted", "label_weight"] if operation.has("label") else [],
        marked=operation.marked,
        out=outputs[0],
        scalar="double" if outputs[0].dtype is FLOAT64 else "float",
        vector=str(variant.geometry.width) if variant.target.cpu else "",
        planned=model,
    )


def _size_names(variant: Variant) -> list[str]:
    """In the order in which launch.py packs them."""
    operands = variant.operation.operands
    strided = [*(operand.name for operand in operands), *variant.ramps]
    names = size_names(strided, variant.row_rank, variant.column_rank)
    names += *variant.step_sizes, *variant.ramps
    if variant.offsets:
        names += "offsets_count", "offsets_stride"
    if variant.operation.of_loss:
        names += "classes", "ignore_index"
    return names + [f"{operand.name}_stride" for operand in operands if operand.is_table]


def render_probe(target: Target) -> str:
    return _render("/probe.cl", target=target)


def _render(template: str, **names: Any) -> str:
    source: str = _templates().get_template(template).render(**names)
    return source


@cache
def _templates() -> Any:
    from pathlib import Path  # Both are slow to import, and calls on NumPy never need them.

    from mako.lookup import TemplateLookup

    # A wheel has cl/ inside the package, and a checkout has it beside the package.
    package = Path(__file__).parents[1]
    folder = package / "cl" if (package / "cl").is_dir() else package.parent / "cl"
    return TemplateLookup([str(folder)], strict_undefined=True, filesystem_checks=False)
