"""Turns a kernel variant into source text, through the Mako templates in cl/."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from .._backends.base import Target
from .._core import draws
from .._core.dtypes import FLOAT32, UINT8, DType
from .._core.operands import Holds, Operand, Parameter
from .._core.operation import Operation
from .layout import size_names
from .plan import model
from .plan.model import Computation, Geometry


class Variant(NamedTuple):
    """All that is compiled into a kernel. None of it is text from a user."""

    target: Target
    computation: Computation
    geometry: Geometry
    step_sizes: tuple[str, ...]
    scratch: bool
    affine: tuple[str, ...]
    row_rank: int
    column_rank: int

    @property
    def name(self) -> str:
        return f"{self.computation.operation.name}_kernel"  # OpenCL C has a `normalize`.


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
    def function(self) -> str:
        """What an elementwise operation's template calls the function that gives this output."""
        return "result" if self.name == "out" else f"{self.name}_of"

    @property
    def padding(self) -> str:
        return {Holds.LOGITS: "-INFINITY", Holds.LABELS: "NAN"}.get(self.operand.holds, "0")


def parameters_of(operation: Operation) -> list[Parameter]:
    """This one list makes the end of a kernel's struct, and the packer that fills it."""
    exponent = Parameter("temperature_exponent", is_integer=True)
    return [exponent, Parameter("inverse_temperature"), *operation.parameters]


def render(variant: Variant) -> str:
    operation, dtypes, real, _ = variant.computation
    affine = variant.affine
    arrays = [
        _Array(operand, dtype, written=i >= len(operation.inputs))
        for i, (operand, dtype) in enumerate(zip(operation.operands, dtypes, strict=True))
    ]
    inputs, outputs = arrays[: len(operation.inputs)], arrays[len(operation.inputs) :]
    scratch = [_Array(Operand("scratch"), UINT8, True)] if variant.scratch else []
    # Kernels move these as `real`s, and read the others one by one.
    operands = [each for each in arrays if not each.is_table and each.holds is not Holds.COLUMNS]

    # In the order in which a program packs them.
    strided = [*(array.name for array in arrays), *affine]
    sizes = [*size_names(strided, variant.row_rank, variant.column_rank), *affine]
    looked_up = [array.name for array in arrays if array.is_table or array.is_list]
    sizes += [f"{name}_{size}" for name in looked_up for size in ("count", "stride")]
    sizes += variant.step_sizes

    # `filter_logits` must keep what `sample` does, whose results are not rounded.
    rounds_to_16_bits = real is FLOAT32 and outputs[0].dtype.is_16_bit_float
    rounds_to_16_bits &= not operation.on_tokens
    # A CPU's cap uses the exponential, and a row's two phases must agree on its logits.
    rounds_to_16_bits &= not (operation.cap and variant.target.cpu)
    maxima = len(operation.statistic.maxima) if operation.statistic else 0
    has_16_bit_logits = real is FLOAT32 and dtypes[operation.lead].is_16_bit_float
    return render_template(
        "/kernel.cl",
        **variant._asdict(),
        **variant.computation._asdict(),
        kernel_name=variant.name,
        arrays=arrays + scratch,
        named={array.name: array for array in arrays},
        sizes=sizes,
        parameters=parameters_of(operation),
        integers=sizes + [each.name for each in operation.parameters if each.is_integer],
        reals=[each.name for each in parameters_of(operation) if not each.is_integer],
        strided=[*(array.name for array in arrays if not array.is_table), *affine],
        operands=operands,
        element_operands=[each for each in operands if each.per_element],
        element_inputs=[each for each in inputs if each.per_element],
        element_outputs=[each for each in outputs if each.per_element],
        row_inputs=[each for each in operands if each.per_row and not each.written],
        row_outputs=[each for each in outputs if each.per_row],
        label_values=["counted", "label_weight"] if operation.has("label") else [],
        bounded=operation.bounded,
        peak_parts=[f".of[{i}]" for i in range(maxima)] if maxima > 1 else [""],
        out=outputs[0],
        scalar=real.c_name,
        literal=partial(literal, real),
        rounds_to_16_bits=rounds_to_16_bits,
        coarse_exp=rounds_to_16_bits or (operation.allows_coarse_exp and has_16_bit_logits),
        activation=operation.activation,
        # A traced formula may magnify the error of an activation within it.
        coarse_activation=rounds_to_16_bits and not getattr(operation.activation, "steps", None),
        vector=str(variant.geometry.width) if variant.target.cpu else "",
        planned=model,
        draws=draws,
    )


def render_probe(target: Target) -> str:
    return render_template("/probe.cl", target=target)


def literal(real: DType, number: float) -> str:
    """It is rounded here, since compilers may refuse a literal that is out of its type's range."""
    with np.errstate(all="ignore"):
        rounded = real.storage.type(number)
    special = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}.get(repr(float(rounded)))
    return f"(real)({special})" if special else f"REAL({np.format_float_scientific(rounded)})"


def render_template(template: str, **names: Any) -> str:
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
