"""Distils distilgpt2 into a copy with half of its layers, on a paragraph, and scores both.

pip install torch transformers
python examples/distill.py --device=0
"""

import sys
from argparse import ArgumentParser
from copy import deepcopy
from typing import Any

import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM, AutoTokenizer

import clsoftmax.torch as cst

AGREEMENT = 1e-5  # Relative.
TEMPERATURE = 2.0
PARAGRAPH = (
    "The ferry left the harbour an hour before dawn, and the passengers slept on the benches under "
    "their coats. When the sun came up they could see the island, low and green, with one white "
    "house at the end of the pier."
)


def our_loss(teacher: Any, hidden: Any, head: Any, labels: Any, device: Any) -> Any:
    soft = cst.kl_divergence(teacher, head(hidden), temperature=TEMPERATURE, device=device)
    hard = cst.linear_cross_entropy(hidden, head.weight, labels, device=device)
    return TEMPERATURE**2 * soft.mean() + 0.1 * hard


def pytorchs_loss(teacher: Any, hidden: Any, head: Any, labels: Any) -> Any:
    logits = head(hidden).double()
    log_p, log_q = ((x.double() / TEMPERATURE).log_softmax(-1) for x in (teacher, logits))
    soft = functional.kl_div(log_q, log_p, reduction="batchmean", log_target=True)
    return TEMPERATURE**2 * soft + 0.1 * functional.cross_entropy(logits, labels)


def score(name: str, logits: Any, labels: Any, device: Any) -> float:
    """Prints the model's perplexity and entropy, and gives their difference from PyTorch's."""
    logprobs, entropy = cst.token_logprobs(logits, labels, return_entropy=True, device=device)
    print(f"{name}: perplexity {(-logprobs.mean()).exp():.1f}, entropy {entropy.mean():.2f} nats")
    exact = torch.distributions.Categorical(logits=logits.double())
    ratios = torch.cat([logprobs / exact.log_prob(labels), entropy / exact.entropy()])
    return float((ratios - 1).abs().max())


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default=PARAGRAPH)
    parser.add_argument("--device", help="as listed by `softmax --list-devices`")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a GPT-2's name or folder")
    parser.add_argument("--steps", type=int, default=10)
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = tokenizer(options.text, return_tensors="pt", truncation=True).input_ids
    if tokens.shape[1] < 2:
        parser.error("the text must have two tokens or more")
    inputs, labels = tokens[:, :-1], tokens[0, 1:]
    model = AutoModelForCausalLM.from_pretrained(options.model).requires_grad_(False)
    teacher, head, student = model(inputs).logits[0], model.lm_head, deepcopy(model.transformer)
    student.h = student.h[::2].requires_grad_()
    optimizer = torch.optim.Adam(student.h.parameters(), lr=3e-4)

    differences = [score("teacher", teacher, labels, options.device)]
    for step in range(options.steps):
        hidden = student(inputs, use_cache=False).last_hidden_state[0]
        loss = our_loss(teacher, hidden, head, labels, options.device)
        expected = pytorchs_loss(teacher, hidden, head, labels)
        gradient, exact = (torch.autograd.grad(each, hidden)[0] for each in (loss, expected))
        differences += (
            abs(loss / expected - 1).item(),
            ((gradient - exact).norm() / exact.norm()).item(),
        )
        print(f"step {step}: loss {loss:.4f}")
        hidden.backward(gradient)
        optimizer.step()
        optimizer.zero_grad()

    with torch.no_grad():
        logits = head(student(inputs, use_cache=False).last_hidden_state[0])
    differences.append(score("student", logits, labels, options.device))
    print(f"scores, losses and gradients are within {max(differences):.1e} of PyTorch's float64")
    return 0 if max(differences) <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
