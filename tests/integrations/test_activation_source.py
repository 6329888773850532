"""Activations as the last line of a user's own kernel."""

import warnings

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from activation_reference import VALUES, exact_gradient, exact_value
from reference import assert_within, logits

import clsoftmax as cs

# They use words that the library's own source does.
USERS_DEFINITIONS = "typedef int real; int larger(int a) { return a; }\n#define FUNCTION 1\n"


@pytest.mark.parametrize(("dtype", "c_type"), [("float32", "float"), ("float64", "double")])
def test_every_activation_in_one_program(opencl_device, dtype, c_type):
    if dtype == "float64" and not opencl_device.limits.float64:
        pytest.skip("the device has no float64")
    cases = {f"my_{name}": (cs.activation(name), name, {}) for name in VALUES}
    cases["logistic"] = cs.activation("leaky", slope=-0.25), "leaky", {"slope": -0.25}
    cases["floored"] = cs.activation("hardtan", high=np.inf), "hardtan", {"high": np.inf}
    cases["traced"] = cs.activation(lambda x, a=1: cs.activate(a * x, "silu")), "silu", {}
    sources = [each.source(dtype, name=name) for name, (each, *_) in cases.items()]
    lines = [f"*y++ = {name}(v); *y++ = {name}_slope(v);" for name in cases]
    kernel = f"""kernel void all_of(global {c_type}* x, global {c_type}* y) {{
        const {c_type} v = x[get_global_id(0)];
        y += get_global_id(0) * {2 * len(cases)};
        {" ".join(lines)}
    }}"""

    x = np.append(logits(2000, dtype, 6), np.array([np.inf, -np.inf, np.nan, 0, 3, -90], dtype))
    placed = cs.to_device(x, opencl_device)
    results = pyopencl.array.empty(placed.queue, (len(x), len(cases), 2), dtype).fill(-777)
    with warnings.catch_warnings():
        warnings.simplefilter("error" if opencl_device.kind == "cpu" else "ignore")
        program = cl.Program(placed.context, "".join([USERS_DEFINITIONS, *sources, kernel])).build()
    program.all_of(placed.queue, x.shape, None, placed.data, results.data)

    for (y, slope), (_, name, given) in zip(
        results.get().transpose(1, 2, 0), cases.values(), strict=True
    ):
        assert_within(y, *exact_value(name, x, **given))
        assert_within(slope, *exact_gradient(name, 1, "x", x, **given))


def test_it_holds_only_what_it_needs():
    source = cs.activation("relu").source(np.float16, name="act")
    assert "float act(float x)" in source
    assert "exp" not in source
    assert "double" not in source


@pytest.mark.parametrize("name", ["", "2x", "a b", "act\n", "f(){}", "é", "float4", "kernel", "if"])
def test_a_name_must_be_an_identifier(name):
    with pytest.raises(ValueError, match="must be an identifier"):
        cs.activation("relu").source("float32", name=name)


def test_other_bad_arguments():
    with pytest.raises(TypeError, match="name must be a string"):
        cs.activation("relu").source(name=None)
    with pytest.raises(TypeError, match="dtype must be float16"):
        cs.activation("relu").source("int32")
