"""distilgpt2's loss on a paragraph, in one pass that leaves the gradient where the logits were.

pip install torch transformers
python examples/language_model_loss.py --device=0
"""

import sys
from argparse import ArgumentParser

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import clsoftmax as cs

AGREEMENT = 1e-5  # Relative.
PARAGRAPH = (
    "The river rose all through the night, and by morning the lower fields were under water. "
    "The farmers moved their sheep to the hill behind the church, where they had taken them in "
    "every flood that anyone could remember. Then they went home and waited for the rain to stop."
)


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default=PARAGRAPH)
    parser.add_argument("--device", help="as listed by `softmax --list-devices`")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = tokenizer(options.text, return_tensors="pt", truncation=True).input_ids
    if tokens.shape[1] < 2:
        parser.error("the text must have two tokens or more")
    model = AutoModelForCausalLM.from_pretrained(options.model)
    logits, labels = model(tokens).logits[0, :-1], tokens[0, 1:]

    exact = logits.detach().double().requires_grad_()
    expected = torch.nn.functional.cross_entropy(exact, labels)
    expected.backward()

    values = logits.detach()
    loss, gradient = cs.cross_entropy_with_grad(values, labels, out=values, device=options.device)
    logits.backward(gradient)  # On through the model, as `loss.backward()` would go.

    differences = [(a / b - 1).abs().max() for a, b in ((loss, expected), (gradient, exact.grad))]
    print(f"loss {loss:.6f} over {len(labels)} tokens, perplexity {loss.exp():.2f}")
    print(f"the loss is within {differences[0]:.1e} of PyTorch's float64")
    print(f"each of its gradient's {gradient.numel():,} values is within {differences[1]:.1e}")
    return 0 if max(differences) <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
