"""Turns a kernel variant into source text, through the Mako templates in cl/."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .._backends.base import Target
from .._dtypes import FLOAT64, DType
from .._operations import Operation
from .layout import size_names
from .plan import Geometry


class Variant(NamedTuple):
    """All that is compiled into a kernel. None of it is text from a user."""

    target: Target
    operation: Operation
    geometry: Geometry
    dtypes: tuple[DType, ...]
    row_rank: int
    column_rank: int
    accumulate: bool
    extreme_temperature: bool


class _TypedOperand(NamedTuple):
    name: str
    per_row: bool
    holds_logits: bool
    dtype: DType

    @property
    def pointer(self) -> str:
        return f"GLOBAL {'' if self.name == 'out' else 'const '}{self.dtype.c_name}*"


def render(variant: Variant) -> str:
    operation, geometry = variant.operation, variant.geometry
    operands = [
        _TypedOperand(*operand, dtype)
        for operand, dtype in zip(operation.operands, variant.dtypes, strict=True)
    ]
    *inputs, out = operands
    return _render(
        "/kernel.cl",
        **variant._asdict(),
        operands=operands,
        element_operands=[operand for operand in operands if not operand.per_row],
        element_inputs=[operand for operand in inputs if not operand.per_row],
        row_inputs=[operand for operand in inputs if operand.per_row],
        out=out,
        sizes=size_names(operation, variant.row_rank, variant.column_rank),
        scalar="double" if out.dtype is FLOAT64 else "float",
        vector=str(geometry.width) if geometry.strategy == "cpu" else "",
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
