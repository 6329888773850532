"""Trains a small network in darknet's style, on pyopencl arrays, to tell spirals apart.

The matrix product and the update are this program's own kernels. Bias, activation and loss are
clsoftmax's, on the same queue. Nothing returns to the host until the training has ended.
With the defaults, it gets over 95% of held-out points right.

python examples/darknet.py --device=0 --activation gelu
"""

from argparse import ArgumentParser
from itertools import pairwise

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl.array import Array

import clsoftmax as cs

CLASSES = 4
WIDTHS = 2, 64, 64, CLASSES
BATCH = 128
TRAINING_BATCHES, HELD_OUT_BATCHES = 32, 16
LEARNING_RATE = 0.05
MOMENTUM = 0.9

SOURCE = """
// c = a b + beta c. Strides let a and b be transposed views.
kernel void gemm(global const float *a, int a_down, int a_across,
                 global const float *b, int b_down, int b_across,
                 global float *c, int depth, float beta)
{
    int column = get_global_id(0), row = get_global_id(1);
    int at = row * get_global_size(0) + column;
    float sum = beta == 0 ? 0 : beta * c[at];
    for (int k = 0; k < depth; k++)
        sum += a[row * a_down + k * a_across] * b[k * b_down + column * b_across];
    c[at] = sum;
}

kernel void axpy(float alpha, global const float *x, global float *y)
{
    y[get_global_id(0)] += alpha * x[get_global_id(0)];
}
"""


class Blas:
    """The queue runs in order, so these launches and clsoftmax's need no events."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        program = cl.Program(queue.context, SOURCE).build()
        self.queue, self._gemm, self._axpy = queue, program.gemm, program.axpy
        matrix = None, np.int32, np.int32
        self._gemm.set_scalar_arg_dtypes([*matrix, *matrix, None, np.int32, np.float32])
        self._axpy.set_scalar_arg_dtypes([np.float32, None, None])

    def zeros(self, *shape: int) -> Array:
        return cl_array.zeros(self.queue, shape, np.float32)

    def gemm(self, a: Array, b: Array, c: Array, beta: float = 0) -> None:
        left, right = ((m.data, *(step // m.dtype.itemsize for step in m.strides)) for m in (a, b))
        self._gemm(self.queue, c.shape[::-1], None, *left, *right, c.data, a.shape[1], beta)

    def axpy(self, alpha: float, x: Array, y: Array) -> None:
        self._axpy(self.queue, (y.size,), None, alpha, x.data, y.data)


class Connected:
    """`output` is `activation(x @ weights + biases)`, and `delta` is the gradient for it."""

    def __init__(
        self, blas: Blas, inputs: int, outputs: int, activation: str, rng: np.random.Generator
    ) -> None:
        self.blas, self.activation = blas, activation
        weights = rng.standard_normal((inputs, outputs)) / inputs**0.5
        self.weights = cl_array.to_device(blas.queue, weights.astype(np.float32))
        self.weight_updates = blas.zeros(inputs, outputs)
        self.biases, self.bias_updates = blas.zeros(1, outputs), blas.zeros(1, outputs)
        self.product, self.output, self.delta = (blas.zeros(BATCH, outputs) for _ in range(3))
        self.ones = blas.zeros(1, BATCH).fill(1)  # A product with it sums over the batch.

    def forward(self, x: Array) -> Array:
        self.input = x
        self.blas.gemm(x, self.weights, self.product)
        cs.activate(self.product, self.activation, bias=self.biases, out=self.output)
        return self.output

    def backward(self, input_delta: Array | None) -> None:
        # Some slopes, such as gelu's, cannot be told from the output, and need x.
        delta = cs.gradient_array(
            self.output, self.activation, self.delta, x=self.product, bias=self.biases
        )
        self.blas.gemm(self.ones, delta, self.bias_updates, beta=MOMENTUM)
        self.blas.gemm(self.input.T, delta, self.weight_updates, beta=MOMENTUM)
        if input_delta is not None:
            self.blas.gemm(delta, self.weights.T, input_delta)

    def update(self) -> None:
        self.blas.axpy(-LEARNING_RATE, self.bias_updates, self.biases)
        self.blas.axpy(-LEARNING_RATE, self.weight_updates, self.weights)


class Network:
    def __init__(self, blas: Blas, activation: str, rng: np.random.Generator) -> None:
        *hidden, last = pairwise(WIDTHS)
        self.layers = [Connected(blas, *widths, activation, rng) for widths in hidden]
        self.layers.append(Connected(blas, *last, "linear", rng))

    def logits(self, x: Array) -> Array:
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def learn(self, x: Array, labels: Array) -> Array:
        """Takes one step. The loss that it returns is on the device."""
        logits, delta = self.logits(x), self.layers[-1].delta
        loss: Array = cs.cross_entropy_with_grad(logits, labels, out=delta)[0]
        for i, layer in reversed(list(enumerate(self.layers))):
            layer.backward(self.layers[i - 1].delta if i else None)
            layer.update()
        return loss


def spirals(queue: cl.CommandQueue, rng: np.random.Generator) -> tuple[Array, Array]:
    """A batch of noisy points on interleaved arms, which no straight line separates."""
    labels, radius = rng.integers(CLASSES, size=BATCH), rng.uniform(0.2, 3, BATCH)
    angle = 2 * np.pi * labels / CLASSES + 2 * radius + rng.normal(0, 0.25, BATCH)
    points = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return cl_array.to_device(queue, points.astype(np.float32)), cl_array.to_device(queue, labels)


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="an OpenCL device, as in `softmax --list-devices`")
    parser.add_argument("--activation", choices=cs.ACTIVATIONS, default="gelu")
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()
    try:
        queue = cs.queue(options.device)
    except cs.DeviceError as error:
        parser.exit(1, f"{error}\n")
    print(cs.get_device(queue))

    rng = np.random.default_rng(0)
    training = [spirals(queue, rng) for _ in range(TRAINING_BATCHES)]
    held_out = [spirals(queue, rng) for _ in range(HELD_OUT_BATCHES)]
    network = Network(Blas(queue), options.activation, rng)
    losses = [[network.learn(*batch) for batch in training] for _ in range(options.epochs)]

    for epoch, of_steps in enumerate(losses, 1):
        print(f"epoch {epoch:2}: loss {np.mean([loss.get() for loss in of_steps]):.3f}")
    right = [network.logits(x).get().argmax(axis=1) == labels.get() for x, labels in held_out]
    print(f"held-out accuracy: {np.mean(right):.1%} of {np.size(right)} points")


if __name__ == "__main__":
    main()
