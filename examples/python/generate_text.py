"""Continues a text, with distilgpt2 and a key-value cache.

    pip install ".[models]"
    python examples/python/generate_text.py ["Once upon a time"] [--tokens 40] [--seed 0]

The first run downloads the model from Hugging Face, exports it to ONNX and saves it as an .om file.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from transformers import AutoConfig, AutoTokenizer, TextStreamer

import ge

NAME = "distilbert/distilgpt2"
SAVED = Path.home() / ".cache" / "foothill-models" / "distilgpt2.om"


def convert() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The exporter imports ONNX Runtime.
    from optimum.exporters.onnx import main_export  # Slow to import, and needed only once.

    print(f"Converting {NAME} to {SAVED}")
    SAVED.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        main_export(NAME, folder, task="text-generation-with-past", do_validation=False)
        ge.load(Path(folder, "model.onnx")).save(SAVED)


def main() -> None:
    parser = argparse.ArgumentParser(description="Continues a text.")
    parser.add_argument("text", nargs="?", default="The best way to learn a language is")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add")
    parser.add_argument("--seed", type=int, default=0, help="another gives another text")
    arguments = parser.parse_args()

    config, tokenizer = AutoConfig.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
    tokens = tokenizer.encode(arguments.text) or [tokenizer.bos_token_id]
    if len(tokens) + arguments.tokens > config.n_positions:
        parser.error(f"the text and the added tokens must fit in {config.n_positions} tokens")

    if not SAVED.exists():
        convert()
    model = ge.load(SAVED)  # Compiled once, for every length of text and of cache.

    # Each layer's keys and values for the tokens seen so far, so that a step reads only new ones.
    names = [spec.name for spec in model.inputs if spec.name.startswith("past_key_values.")]
    empty = np.zeros((1, config.n_head, 0, config.n_embd // config.n_head), np.float32)
    cache, seen = [empty] * len(names), 0

    random = np.random.default_rng(arguments.seed)
    printer = TextStreamer(tokenizer, skip_special_tokens=True)
    printer.put(np.array(tokens))
    for _ in range(arguments.tokens):
        logits, *cache = model.run(
            {
                "input_ids": [tokens[seen:]],
                "position_ids": np.arange(seen, len(tokens))[None],
                "attention_mask": np.ones((1, len(tokens)), np.int64),
                **dict(zip(names, cache, strict=True)),
            }
        )
        seen = len(tokens)
        # Always taking the likeliest token soon repeats itself, so draw from the best few.
        scores = logits[0, -1]
        best = np.argsort(-scores)[:20]
        weights = np.exp(scores[best] - scores.max())
        tokens.append(int(random.choice(best, p=weights / weights.sum())))
        if tokens[-1] == tokenizer.eos_token_id:
            break
        printer.put(np.array(tokens[-1:]))
    printer.end()


if __name__ == "__main__":
    main()
