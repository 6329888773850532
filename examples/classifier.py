"""Trains a small network to tell spirals apart, with clsoftmax's kernels and NumPy's matmul.

python examples/classifier.py --device=0 --activation gelu
"""

from argparse import ArgumentParser
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

import clsoftmax as cs

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]

CLASSES = 4
WIDTHS = 2, 64, 64, CLASSES
BATCH = 128
LEARNING_RATE = 0.05
MOMENTUM = 0.9


def spirals(count: int, rng: np.random.Generator) -> tuple[Floats, Labels]:
    """Noisy points on interleaved arms, which no straight line separates."""
    labels, radius = rng.integers(CLASSES, size=count), rng.uniform(0.2, 3, count)
    angle = 2 * np.pi * labels / CLASSES + 2 * radius + rng.normal(0, 0.25, count)
    points = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return points.astype(np.float32), labels


class Dense:
    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        self.weights = (rng.standard_normal((inputs, outputs)) / inputs**0.5).astype(np.float32)
        self.bias = np.zeros(outputs, np.float32)
        self.velocities = np.zeros_like(self.weights), np.zeros_like(self.bias)

    def forward(self, x: Floats) -> Floats:
        y: Floats = x @ self.weights + self.bias
        self.x, self.y = x, y
        return y

    def learn(self, dy: Floats) -> Floats:
        """Takes one step, and returns the gradient for the input."""
        dx: Floats = dy @ self.weights.T
        parameters, gradients = (self.weights, self.bias), (self.x.T @ dy, dy.sum(axis=0))
        for values, velocity, gradient in zip(parameters, self.velocities, gradients, strict=True):
            velocity[...] = MOMENTUM * velocity - LEARNING_RATE * gradient
            values += velocity
        return dx


@dataclass
class Network:
    layers: list[Dense]
    activation: str
    device: cs.Device

    def log_probabilities(self, x: Floats) -> Floats:
        for layer in self.layers[:-1]:
            x = cs.activate(layer.forward(x), self.activation, device=self.device)
        log_p: Floats = cs.log_softmax(self.layers[-1].forward(x), device=self.device)
        return log_p

    def learn(self, x: Floats, labels: Labels) -> float:
        """Takes one step against the mean negative log-likelihood, and returns that."""
        log_p = self.log_probabilities(x)
        d_log_p = np.eye(CLASSES, dtype=np.float32)[labels] / -len(labels)
        delta = self.layers[-1].learn(cs.log_softmax_backward(d_log_p, log_p, device=self.device))
        for layer in reversed(self.layers[:-1]):
            cs.activate_backward(delta, self.activation, x=layer.y, out=delta, device=self.device)
            delta = layer.learn(delta)
        return float((d_log_p * log_p).sum())


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as listed by `softmax --list-devices`")
    parser.add_argument("--activation", choices=cs.ACTIVATIONS, default="gelu")
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()
    try:
        device = cs.get_device(options.device)
    except cs.DeviceError as error:
        parser.exit(1, f"{error}\n")
    print(device)

    rng = np.random.default_rng(0)
    (x, labels), (held_out_x, held_out_labels) = spirals(32 * BATCH, rng), spirals(2000, rng)
    layers = [Dense(inputs, outputs, rng) for inputs, outputs in pairwise(WIDTHS)]
    network = Network(layers, options.activation, device)
    for epoch in range(1, options.epochs + 1):
        batches = rng.permutation(len(x)).reshape(-1, BATCH)
        loss = np.mean([network.learn(x[batch], labels[batch]) for batch in batches])
        print(f"epoch {epoch:2}: loss {loss:.3f}")

    right = network.log_probabilities(held_out_x).argmax(axis=1) == held_out_labels
    print(f"held-out accuracy: {right.mean():.1%} of {right.size} points")


if __name__ == "__main__":
    main()
