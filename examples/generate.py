"""Continues a text with distilgpt2, and draws each token with clsoftmax.

pip install torch transformers
python examples/generate.py --device=0 --seed=1 "Once upon a time"
"""

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import clsoftmax as cs


@torch.no_grad()  # type: ignore[untyped-decorator]
def continued(model: Any, tokens: list[int], options: Namespace) -> list[int]:
    filters = {name: getattr(options, name) for name in ("temperature", "top_k", "top_p", "min_p")}
    tokens, unread, cache, device = [*tokens], tokens, None, options.device
    for step in range(options.tokens):
        output = model(torch.tensor([unread]), past_key_values=cache, use_cache=True)
        logits = cs.to_device(output.logits[0, -1], device)
        cs.penalize(logits, tokens, repetition=options.repetition, out=logits, device=device)
        token = cs.sample(logits, **filters, seed=options.seed, step=step, device=device)

        unread, cache = [int(cs.to_numpy(token))], output.past_key_values
        tokens += unread
        if tokens[-1] == model.config.eos_token_id:
            break
    return tokens


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("prompt", nargs="?", default="Once upon a time")
    add("--device", help="as listed by `softmax --list-devices`")
    add("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    add("--tokens", type=int, default=40, help="the most to add")
    add("--temperature", type=float, default=0.8, help="0 takes the likeliest token")
    add("--top-k", type=int)
    add("--top-p", type=float, default=0.9)
    add("--min-p", type=float)
    add("--repetition", type=float, default=1.0, help="above 1, it discourages repeats")
    add("--seed", type=int, help="gives the same text on every device")
    options = parser.parse_args()
    if not options.prompt:
        parser.error("the prompt is empty")

    try:
        options.device = cs.get_device(options.device)
        tokenizer = AutoTokenizer.from_pretrained(options.model)
        model = AutoModelForCausalLM.from_pretrained(options.model)
        tokens = tokenizer.encode(options.prompt)
        if len(tokens) + options.tokens > (most := model.config.max_position_embeddings):
            parser.error(f"the prompt and --tokens come to more than the model's {most} tokens")
        print(tokenizer.decode(continued(model, tokens, options), skip_special_tokens=True))
    except (cs.DeviceError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
