"""The arrays of pandas and xarray, and stand-ins for those of JAX."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._arrays import kind_of
from clsoftmax._arrays.cuda import CudaKind

X = logits((4, 3))


def test_xarray_is_computed_unless_it_is_lazy():
    assert_right("softmax", cs.softmax(xr.DataArray(X)), [X])
    with pytest.raises(TypeError, match="x is a Dask collection"):
        cs.softmax(xr.DataArray(da.from_array(X)))


def test_nullable_frames():
    y = cs.softmax(pd.DataFrame(X).astype("Float32"))
    assert y.dtype == np.float32
    assert_right("softmax", y, [X])
    mixed = pd.DataFrame({"a": [1, 2], "b": [0.5, 1.5], "c": [True, False]})
    for frame in mixed, mixed.convert_dtypes():
        assert_right("softmax", cs.softmax(frame), [[[1, 0.5, 1], [2, 1.5, 0]]])
    mask = pd.DataFrame(X > 0).astype("boolean")
    assert np.array_equal(cs.softmax(X, mask=mask), cs.softmax(X, mask=X > 0))


def test_a_frames_bad_column_is_named():
    with pytest.raises(ValueError, match="missing value in its column 'b'"):
        cs.softmax(pd.DataFrame({"a": [1.0], "b": pd.array([None], "Float64")}))
    with pytest.raises(TypeError, match="column 'name' of dtype"):
        cs.softmax(pd.DataFrame({"name": ["u"], "a": [1.0]}))


class Sharded:
    """As a JAX array over several CPUs is."""

    def __array__(self, dtype=None, copy=None):
        return X

    def __dlpack__(self, **_):
        raise BufferError

    __dlpack_device__ = __dlpack__


def test_an_array_on_several_cpus():
    assert_right("softmax", cs.softmax(Sharded()), [X])


def on_cuda(device_type, module):
    members = {"__dlpack_device__": lambda _: (device_type, 0), "__module__": module}
    return type("ArrayImpl", (), members)()


def test_an_immutable_array_is_no_out():
    for out in Sharded(), on_cuda(2, "jaxlib._jax"):
        with pytest.raises(TypeError, match="out must be an array to write into"):
            cs.softmax(X, out=out)


def test_managed_memory_is_ordered_as_a_cuda_array_is():
    assert isinstance(kind_of(on_cuda(13, __name__)), CudaKind)
