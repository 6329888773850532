"""The modules, in the place of PyTorch's."""

import copy
import pickle

import pytest
import torch
from torch import nn
from torch_cases import SNAKE, assert_close, leaf, positive

import clsoftmax.torch as ours


@pytest.mark.parametrize(
    ("module", "theirs", "text"),
    [
        (ours.Softmax(1), nn.Softmax(1), "Softmax(dim=1)"),
        (ours.LogSoftmax(dim=-1), nn.LogSoftmax(-1), "LogSoftmax(dim=-1)"),
        (ours.Activation("gelu"), nn.GELU(), "Activation(activation('gelu'))"),
        (ours.Activation(SNAKE), lambda x: x + (0.4 * x).sin() ** 2 / 0.4, "a=0.4"),
    ],
)
def test_layers(module, theirs, text):
    x = leaf((2, 3, 4), "cpu")
    for each in module, copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
        assert_close(each(x), theirs(x))
    assert text in repr(module)
    assert b"clsoftmax.torch._" not in pickle.dumps(module)  # A saved model outlives those names.


def test_bad_layers_are_refused_when_they_are_made():
    with pytest.raises(ValueError, match="did you mean 'gelu'"):
        ours.Activation("gleu")
    with pytest.raises(TypeError, match="dim must be"):
        ours.Softmax(None)


@pytest.mark.filterwarnings("ignore:size_average and reduce")
@pytest.mark.parametrize("shape", [(3,), (5, 3), (3, 3, 3), (2, 3, 4, 5), (0, 3)], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": torch.tensor([1.0, 2, 3]).double(), "label_smoothing": 0.2},
        {"reduction": "none", "ignore_index": -1},
        {"size_average": False},
    ],
    ids=["plain", "weighted", "unreduced", "old spelling"],
)
def test_the_loss_replaces_pytorchs(shape, options):
    x, rows = leaf(shape, "cpu"), (*shape[:1], *shape[2:]) if len(shape) > 1 else ()
    labels = (torch.arange(torch.Size(rows).numel()) % 3).reshape(rows)
    labels.view(-1)[1:2] = options.get("ignore_index", -100)
    for target in labels, positive(shape, "cpu").detach():
        losses = [each.CrossEntropyLoss(**options)(x, target) for each in (ours, nn)]
        assert_close(*losses, equal_nan=True)
        assert_close(*(torch.autograd.grad(loss.sum(), x) for loss in losses))


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_the_loss_has_pytorchs_type(place, dtype, autocast):
    x = leaf((4, 3), place[0], dtype)
    for target in torch.tensor([0, 1, 2, 0], device=x.device), x.detach().float().softmax(1):
        with torch.autocast(x.device.type, torch.bfloat16, enabled=autocast):
            found, expected = (each.CrossEntropyLoss()(x, target) for each in (ours, nn))
        assert_close(found, expected, rtol=2**-6)


def test_the_loss_shares_pytorchs_state_and_odd_shapes():
    loss = ours.CrossEntropyLoss(torch.ones(3))
    loss.load_state_dict(nn.CrossEntropyLoss(torch.tensor([1.0, 2, 3])).state_dict())
    x, label = leaf(3, "cpu"), torch.tensor([2])
    loss.reduction = "sum"
    assert_close(loss.double()(input=x, target=label), -3 * x.log_softmax(0)[2])
