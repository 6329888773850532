"""A soft cap in PyTorch's own operations, for the derivatives that no kernel gives."""

import torch
from torch import Tensor

from ._rows import Rows, real_type
from ._schema import Arguments


class Cap:
    """It takes a call apart into the cap, and the same call without one on the capped logits."""

    def __init__(self, given: Arguments, logits: str) -> None:
        name = "softcap" if "softcap" in given else "logit_softcap"
        self._given, self._logits, self.name = given, logits, name
        x, cap = given[logits], given[name]
        self.real = real_type(x)
        self._cap = cap.reshape(()).to(x.device, self.real) if isinstance(cap, Tensor) else cap
        self.comes_after_temperature = name == "softcap"
        self._temperature = Rows(x, given).temperature if self.comes_after_temperature else 1
        self._is_finite = x.isfinite()
        self._ratio = x.to(self.real).where(self._is_finite, 0) / self._temperature / self._cap

    def left_out(self) -> Arguments:
        """The call's arguments, with capped logits in place of the cap."""
        x = self._given[self._logits]
        capped = (self._cap * self._ratio.tanh()).where(self._is_finite, x)
        others = {name: value for name, value in self._given.items() if name != self.name}
        return (
            others
            | {self._logits: capped}
            | ({"temperature": 1.0} if self.comes_after_temperature else {})
        )

    def logits_gradient(self, dcapped: Tensor) -> Tensor:
        return dcapped * self._slopes() / self._temperature

    def own_gradient(self, dcapped: Tensor) -> Tensor:
        terms = dcapped * (self._ratio.tanh() - self._ratio * self._slopes())
        cap = self._given[self.name]
        return terms.sum().reshape(cap.shape).to(cap.device)

    def _slopes(self) -> Tensor:
        """`1 - tanh**2` would lose a tiny one."""
        doubled = 2 * self._ratio
        return (4 * torch.sigmoid(doubled) * torch.sigmoid(-doubled)).where(self._is_finite, 0)


def is_capped(arguments: Arguments) -> bool:
    return arguments.get("softcap") is not None or arguments.get("logit_softcap") is not None
