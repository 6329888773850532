"""Prints the likeliest next tokens for a sentence, from distilgpt2's logits and clsoftmax.

pip install torch transformers
python examples/next_token.py --device=0 "The capital of France is"
"""

import logging
import sys
from argparse import ArgumentParser

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import clsoftmax as cs

AGREEMENT = 1e-5  # Relative.


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentence", nargs="?", default="The quick brown fox jumps over the")
    parser.add_argument("--device", help="as listed by `softmax --list-devices`")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--top", type=int, default=5)
    options = parser.parse_args()
    if not options.sentence:
        parser.error("the sentence is empty")
    try:
        device = cs.get_device(options.device)
    except cs.DeviceError as error:
        parser.exit(1, f"{error}\n")

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model)
    with torch.no_grad():
        logits = model(**tokenizer(options.sentence, return_tensors="pt")).logits[0]

    logging.basicConfig(format="%(message)s")
    logging.getLogger("clsoftmax").setLevel(logging.DEBUG)  # Shows the device and the kernel plan.
    probabilities = cs.softmax(logits, device=device)

    for probability, token in zip(*probabilities[-1].topk(options.top), strict=True):
        print(f"{probability:7.2%}  {tokenizer.decode(token)!r}")

    expected = torch.softmax(logits.double(), -1)
    difference = (probabilities / expected - 1).abs().max()
    print(f"{tuple(logits.shape)} values, within {difference:.1e} of PyTorch's float64 softmax")
    return 0 if difference <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
