"""What each model is asked to do. A scenario runs the same way on every engine."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
import torch
import transformers
from engines import Array, Arrays, Engine, Opener, open_with_onnxruntime
from sources import WHISPER, folder_of


@dataclass
class Outcome:
    """Every output of every run, and what they amount to, in words."""

    outputs: list[Array] = field(default_factory=list)
    answer: str = ""

    def run(self, engine: Engine, feeds: Arrays) -> Arrays:
        results = engine.run({name: feeds[name] for name in engine.inputs})
        self.outputs += results.values()
        return results


def config_of(folder: Path) -> Any:
    return json.loads((folder / "config.json").read_text(encoding="utf-8"))


def pixels(folder: Path, *photographs: Array) -> Arrays:
    processor = transformers.AutoImageProcessor.from_pretrained(folder, use_fast=False)
    return dict(processor(list(photographs), return_tensors="np"))


def classify_images(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    labels, names = config_of(folder)["id2label"], []
    for batch in ([skimage.data.chelsea()], [skimage.data.coffee(), skimage.data.astronaut()]):
        logits = outcome.run(model, pixels(folder, *batch))["logits"]
        names += [labels[str(best)].split(",")[0] for best in logits.argmax(-1)]
    outcome.answer = ", ".join(names)
    return outcome


def detect_objects(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    labels, names = config_of(folder)["id2label"], []
    for photograph in (skimage.data.coffee(), skimage.data.astronaut()):  # Of different shapes.
        logits = outcome.run(model, pixels(folder, photograph))["logits"][0]
        # The last class means that there is no object.
        names += [labels[str(best)] for best in logits.argmax(-1) if best < logits.shape[-1] - 1]
    outcome.answer = ", ".join(sorted(set(names)))
    return outcome


def fill_masks(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    tokenizer, words = transformers.AutoTokenizer.from_pretrained(folder), []
    for batch in (
        ["The capital of France is [MASK]."],
        ["She plays the [MASK] in an orchestra, and teaches it too.", "Cows eat [MASK]."],
    ):
        feeds = dict(tokenizer(batch, padding=True, return_tensors="np"))
        logits = outcome.run(model, feeds)["logits"][feeds["input_ids"] == tokenizer.mask_token_id]
        words += tokenizer.convert_ids_to_tokens(logits.argmax(-1))
    outcome.answer = ", ".join(words)
    return outcome


def match_sentences(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    tokenizer = transformers.BertTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))

    def embed(sentences: list[str]) -> Any:
        feeds = dict(tokenizer(sentences, padding=True, return_tensors="np"))
        states = outcome.run(model, feeds)["last_hidden_state"]
        sums = (states * feeds["attention_mask"][..., None]).sum(1)
        return sums / np.linalg.norm(sums, axis=-1, keepdims=True)

    choices = ["The markets fell sharply today.", "A kitten naps on the rug.", "Bake for an hour."]
    outcome.answer = choices[(embed(choices) @ embed(["A cat is asleep."])[0]).argmax()]
    return outcome


def empty_cache(model: Engine) -> Arrays:
    """Keys and values are [batch, heads, tokens so far, head size]."""
    return {
        name: np.zeros((1, shape[1] or 0, 0, shape[3] or 0), np.float32)
        for name, shape in model.inputs.items()
        if name.startswith("past_key_values.")
    }


def next_cache(results: Arrays, part: str = "") -> Arrays:
    return {
        name.replace("present.", "past_key_values."): value
        for name, value in results.items()
        if name.startswith("present.") and part in name
    }


def continue_text(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer.encode("The best way to learn a language is")
    past, seen = empty_cache(model), 0
    for _ in range(20):
        feeds: Arrays = {
            "input_ids": np.array([tokens[seen:]], np.int64),
            "position_ids": np.arange(seen, len(tokens))[None],
            "attention_mask": np.ones((1, len(tokens)), np.int64),
        }
        results = outcome.run(model, feeds | past)
        past, seen = next_cache(results), len(tokens)
        tokens.append(int(results["logits"][0, -1].argmax()))
    outcome.answer = tokenizer.decode(tokens)
    return outcome


def encode_and_decode(folder: Path, open_model: Opener, feeds: Arrays, start: list[int]) -> Outcome:
    """The decoder is one If node: its first step fills the cache, and later steps extend it."""
    outcome = Outcome()
    encoded = outcome.run(open_model(folder / "encoder_model.onnx"), feeds)["last_hidden_state"]
    decoder = open_model(folder / "decoder_model_merged.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    state = empty_cache(decoder) | {"encoder_hidden_states": encoded}
    if "attention_mask" in feeds:
        state["encoder_attention_mask"] = feeds["attention_mask"]
    tokens, seen = list(start), 0
    while len(tokens) < 40 and tokens[-1] != tokenizer.eos_token_id:
        state["input_ids"] = np.array([tokens[seen:]], np.int64)
        state["use_cache_branch"] = np.array([seen > 0])
        results = outcome.run(decoder, state)
        state |= next_cache(results, ".decoder." if seen else "")
        seen = len(tokens)
        tokens.append(int(results["logits"][0, -1].argmax()))
    outcome.answer = tokenizer.decode(tokens, skip_special_tokens=True).strip()
    return outcome


def translate(folder: Path, open_model: Opener) -> Outcome:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    text = "translate English to German: The house by the river is very old."
    feeds = dict(tokenizer(text, return_tensors="np"))
    return encode_and_decode(folder, open_model, feeds, [tokenizer.pad_token_id])


# "Hello." and "The weather is very nice today."
PHONEMES = ["həlˈoʊ.", "ðə wˈɛðɚɹ ɪz vˈɛɹi nˈaɪs tədˈeɪ."]  # noqa: RUF001


def speak(folder: Path, open_model: Opener) -> Outcome:
    outcome, model = Outcome(), open_model(folder / "model.onnx")
    numbers = config_of(folder)["phoneme_id_map"]
    for phonemes in PHONEMES:
        ids = [numbers[symbol][0] for symbol in "_".join(f"^{phonemes}$")]
        feeds: Arrays = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            # Noise, duration and duration noise. Engines draw different random numbers.
            "scales": np.array([0, 1, 0], np.float32),
        }
        outcome.run(model, feeds)
    outcome.answer = " and ".join(str(sound.size) for sound in outcome.outputs) + " samples"
    return outcome


@cache
def speech(rate: int) -> Any:
    voice = folder_of("piper")
    sound = speak(voice, open_with_onnxruntime).outputs[-1].ravel()
    step = config_of(voice)["audio"]["sample_rate"] / rate
    return np.interp(np.arange(0, sound.size, step), np.arange(sound.size), sound)


def transcribe(folder: Path, open_model: Opener) -> Outcome:
    processor = transformers.AutoProcessor.from_pretrained(folder)
    rate = processor.feature_extractor.sampling_rate
    feeds = dict(processor(speech(rate), sampling_rate=rate, return_tensors="np"))
    start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    ids = processor.tokenizer.convert_tokens_to_ids(start)
    return encode_and_decode(folder, open_model, feeds, ids)


def open_whisper_precisely(path: Path) -> Engine:
    """ONNX Runtime's own rounding in the encoder would take up much of the tolerance."""
    engine = open_with_onnxruntime(path)
    if path.name != "encoder_model.onnx":
        return engine
    encoder = transformers.WhisperModel.from_pretrained(WHISPER).encoder.double()

    def run(feeds: Arrays) -> Arrays:
        with torch.no_grad():
            states = encoder(torch.tensor(feeds["input_features"]).double()).last_hidden_state
        return {"last_hidden_state": states.float().numpy()}

    return Engine(engine.inputs, run)


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Path, Opener], Outcome]
    tolerance: float = 1e-4  # As a fraction of each output's largest magnitude.
    reference: Opener = open_with_onnxruntime


SCENARIOS = {
    "resnet-50": Scenario(classify_images),
    "vit": Scenario(classify_images),
    "detr": Scenario(detect_objects),
    "bert": Scenario(fill_masks),
    "distilgpt2": Scenario(continue_text),
    "t5-small": Scenario(translate),
    "whisper-tiny": Scenario(transcribe, reference=open_whisper_precisely),
    "piper": Scenario(speak, 1e-3),
    # A last-bit difference can move an activation by one of its 255 steps, in every layer.
    "minilm-int8": Scenario(match_sentences, 5e-2),
}
