"""PyTorch tensors, on the CPU and on each CUDA device."""

import numpy as np
import pytest
import torch
from engines import CUDA, POISON
from reference import assert_right, logits
from thinning import on_cpu_drivers
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import clsoftmax as cs

SHAPE = (37, 203)
GPUS = [f"cuda:{i}" for i in range(len(CUDA))] if torch.cuda.is_available() else []
each_place = pytest.mark.parametrize("place", ["cpu", *GPUS])
each_gpu = pytest.mark.parametrize("place", GPUS)
each_dtype = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])


@each_dtype
def test_cpu_tensors_run_on_any_device(device, dtype):
    x = torch.from_numpy(logits(SHAPE)).to(dtype)
    y = cs.softmax(x, device=device)
    assert (type(y), y.dtype, y.device) == (torch.Tensor, dtype, x.device)
    assert_right("softmax", cs.to_numpy(y), [x.double().numpy()])


@each_place
@each_dtype
def test_views_and_out(place, dtype):
    x = torch.from_numpy(logits((40, 50))).to(place, dtype)[3:, 1::2].T
    out = torch.full_like(x, POISON)
    assert cs.log_softmax(x, out=out) is out
    assert_right("log_softmax", cs.to_numpy(out), [x.cpu().double().numpy()])
    assert cs.logsumexp(x, None).device == x.device


@each_place
def test_the_gradients_are_autograds(place):
    x = torch.from_numpy(logits((5, 9), np.float64)).to(place).requires_grad_()
    for name in "softmax", "log_softmax", "logsumexp":
        y = getattr(torch, name)(x / 0.7, 0)
        dy = torch.from_numpy(logits(y.shape, np.float64, seed=1)).to(place)
        with torch.no_grad():
            saved = x if name == "logsumexp" else y
            ours = getattr(cs, f"{name}_backward")(dy, saved, 0, temperature=0.7)
        torch.testing.assert_close(ours, torch.autograd.grad(y, x, dy)[0], rtol=1e-9, atol=0)


@each_place
def test_a_subclass_is_kept(place):
    class Tagged(torch.Tensor):
        pass

    assert type(cs.softmax(torch.ones(2, 3, device=place).as_subclass(Tagged))) is Tagged


@each_place
def test_one_temperature_may_lie_anywhere(place):
    x, temperature = torch.arange(6.0).reshape(2, 3), torch.tensor(2.0, device=place)
    for each in x, x.to(place):
        torch.testing.assert_close(cs.softmax(each, temperature=temperature), (each / 2).softmax(1))


@each_place
def test_an_activation_keeps_the_memory_format(place):
    x = torch.from_numpy(logits((2, 3, 4, 5))).to(place, memory_format=torch.channels_last)
    y = cs.activate(x, "relu")
    assert y.stride() == x.stride()
    assert torch.equal(y, x.relu())


@each_place
def test_segments_and_sums_come_back_as_tensors(place):
    x = torch.tensor([1.0, 1.0, 2.0], device=place)
    for offsets in torch.tensor([0, 2, 3]), torch.tensor([0, 2, 3], device=place):
        assert cs.segment_softmax(x, offsets).tolist() == [0.5, 0.5, 1]
    y, sums = cs.normalize(x)
    assert (y.tolist(), sums.item(), sums.device) == ([0.25, 0.25, 0.5], 4, x.device)


@each_place
def test_tensors_that_cannot_run_are_refused(place):
    x = torch.ones(3, 4, device=place)
    with pytest.raises(ValueError, match="x requires a gradient"):
        cs.softmax(x.clone().requires_grad_())
    with pytest.raises(ValueError, match="out overlaps itself"):
        cs.softmax(x, out=x.clone()[:1].expand(3, 4))
    with pytest.raises(TypeError, match="complex64"):
        cs.softmax(x.cfloat())
    with pytest.raises(TypeError, match="sparse"):
        cs.softmax(x.to_sparse())
    with pytest.raises(TypeError, match="meta"):
        cs.softmax(x.to("meta"))


@each_place
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_what_pytorch_would_not_see_is_refused(place):
    x = torch.ones(3, 4, device=place)
    cs.softmax(x)  # A repeated call must be checked too.
    with pytest.raises(ValueError, match="x is being traced"):
        torch.jit.trace(lambda x: cs.softmax(x), x)
    for pre_dispatch in False, True:
        with pytest.raises(ValueError, match="x is being traced"):
            make_fx(lambda x: cs.softmax(x), pre_dispatch=pre_dispatch)(x)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x)
        with pytest.raises(ValueError, match="x has a forward-mode tangent"):
            cs.softmax(dual)
        with pytest.raises(ValueError, match="temperature has a forward-mode tangent"):
            cs.softmax(x, temperature=dual[0, 0])
        assert cs.softmax(x).tolist() == [[0.25] * 4] * 3


class Distributed(torch.Tensor):
    """As a DTensor is, it is a wrapper with no memory of its own."""

    @staticmethod
    def __new__(cls, place):
        return torch.Tensor._make_wrapper_subclass(cls, (3, 4), device=place)

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return NotImplemented


@each_place
def test_tensors_without_storage_are_refused(place):
    x = torch.ones(3, 4, device=place)
    cs.softmax(x)
    with pytest.raises(TypeError, match="x is a Distributed with no storage"):
        cs.softmax(Distributed(place))
    with pytest.raises(TypeError, match="no storage"):
        torch.vmap(cs.softmax)(x.expand(2, 3, 4))
    x.untyped_storage().resize_(0)  # As a sharded model's parameters are, between uses.
    with pytest.raises(TypeError, match="no storage"):
        cs.softmax(x)


@pytest.mark.parametrize(("place", "named"), [("cuda", "ROCm"), ("xpu", "xpu"), ("mps", "mps")])
def test_other_vendors_tensors_are_named(place, named, monkeypatch):
    class Elsewhere(torch.Tensor):
        device, is_cpu, is_cuda = torch.device(place), False, place == "cuda"

    monkeypatch.setattr(torch.version, "hip", "6.2")
    with pytest.raises(TypeError, match=f"x is on {named}"):
        cs.softmax(torch.ones(3).as_subclass(Elsewhere))


@on_cpu_drivers("dtype", cpu=["torch.bfloat16", "torch.float32"])
@each_dtype
def test_cpu_tensors_stay_resizable(device, dtype):
    for _ in range(2):  # The second is prepared already.
        x, labels = torch.zeros(2, 4, dtype=dtype), torch.tensor([0, 1])
        results = (
            cs.softmax(x, device=device),
            *cs.cross_entropy_with_grad(x, labels, device=device),
        )
        for tensor in x, labels, *results:
            assert tensor.resize_(1000).shape == (1000,)


def test_a_tensor_that_numpy_still_sees_cannot_move():
    x = torch.zeros(4)
    seen = cs.to_numpy(x)
    assert not x.untyped_storage().resizable()
    x += 1
    assert seen.tolist() == [1] * 4


def test_autograd_notices_a_saved_tensor_being_overwritten():
    saved = torch.ones(3)
    loss = (torch.ones(3, requires_grad=True) * saved).sum()
    cs.softmax(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@each_gpu
def test_work_joins_the_current_stream_without_blocking_the_host(place):
    source = torch.from_numpy(logits(SHAPE)).to(place)
    x, y, stream = torch.zeros_like(source), torch.zeros_like(source), torch.cuda.Stream(place)
    cs.softmax(x, out=y)  # Builds the kernel.
    torch.cuda.synchronize(place)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(2 * 10**9)
        x.copy_(source)
        cs.softmax(x, out=y)
        assert not stream.query()
        assert_right("softmax", y.cpu().numpy(), [logits(SHAPE)])


@each_gpu
@each_dtype
def test_the_small_cuda_array_goes_to_pytorch_without_a_copy(place, dtype):
    x = torch.from_numpy(logits(SHAPE)).to(dtype)
    ours = cs.softmax(cs.to_device(x, place))
    with torch.cuda.stream(torch.cuda.Stream(place)):
        theirs = torch.from_dlpack(ours)
        assert theirs.dtype == dtype
        assert_right("softmax", cs.to_numpy(theirs), [x.double().numpy()])
        cs.softmax(torch.zeros_like(theirs), out=ours)
    assert len(np.unique(cs.to_numpy(ours).astype(np.float32))) == 1
    assert len(theirs.unique()) == 1
