"""Turns a kernel variant into source text, through the Mako templates in cl/."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .._backends.base import Target
from .._dtypes import FLOAT64, UINT8, DType
from .._operations import Operation
from .layout import size_names
from .plan import model
from .plan.model import Geometry


class Variant(NamedTuple):
    """All that is compiled into a kernel. None of it is text from a user."""

    target: Target
    operation: Operation
    geometry: Geometry
    step_sizes: tuple[str, ...]
    dtypes: tuple[DType, ...]
    offsets: DType | None
    scratch: bool
    row_rank: int
    column_rank: int
    accumulate: bool
    extreme_temperature: bool

    @property
    def name(self) -> str:
        return f"{self.operation.name}_kernel"  # OpenCL C has a `normalize` of its own.


class _Array(NamedTuple):
    name: str
    dtype: DType
    written: bool
    per_row: bool = False
    holds_logits: bool = False

    @property
    def pointer(self) -> str:
        return f"GLOBAL {'' if self.written else 'const '}{self.dtype.c_name}*"


def render(variant: Variant) -> str:
    operation = variant.operation
    operands = [
        _Array(each.name, dtype, i >= len(operation.inputs), each.per_row, each.holds_logits)
        for i, (each, dtype) in enumerate(zip(operation.operands, variant.dtypes, strict=True))
    ]
    inputs, outputs = operands[: len(operation.inputs)], operands[len(operation.inputs) :]
    offsets = [_Array("offsets", variant.offsets, False)] if variant.offsets else []
    scratch = [_Array("scratch", UINT8, True)] if variant.scratch else []
    sizes = [*size_names(operation, variant.row_rank, variant.column_rank), *variant.step_sizes]
    if variant.offsets:
        sizes += "segments", "offsets_stride"

    return _render(
        "/kernel.cl",
        **variant._asdict(),
        kernel_name=variant.name,
        arrays=[*inputs, *offsets, *outputs, *scratch],
        sizes=sizes,
        operands=operands,
        element_operands=[operand for operand in operands if not operand.per_row],
        element_inputs=[operand for operand in inputs if not operand.per_row],
        row_inputs=[operand for operand in inputs if operand.per_row],
        row_outputs=[operand for operand in outputs if operand.per_row],
        out=outputs[0],
        scalar="double" if outputs[0].dtype is FLOAT64 else "float",
        vector=str(variant.geometry.width) if variant.target.cpu else "",
        planned=model,
    )


def render_probe(target: Target) -> str:
    return _render("/probe.cl", target=target)


def _render(template: str, **names: Any) -> str:
    source: str = _templates().get_template(template).render(**names)
    return source


@cache
def _templates() -> Any:
    from mako.lookup import TemplateLookup  # Slow to import, and calls on NumPy never need it.

    # A wheel has cl/ inside the package, and a checkout has it beside the package.
    package = Path(__file__).parents[1]
    folder = package / "cl" if (package / "cl").is_dir() else package.parent / "cl"
    return TemplateLookup([str(folder)], strict_undefined=True, filesystem_checks=False)
