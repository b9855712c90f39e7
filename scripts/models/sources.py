"""Where each pretrained model comes from. Files are made once and kept in a cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foothill-models"

Source = Callable[[Path], None]


def exported(repository: str, task: str) -> Source:
    def export(folder: Path) -> None:
        command = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "onnx"]
        subprocess.run([*command, "--model", repository, "--task", task, folder], check=True)

    return export


def published(repository: str, files: dict[str, str]) -> Source:
    def download(folder: Path) -> None:
        for name, remote in files.items():
            shutil.copyfile(hf_hub_download(repository, remote), folder / name)

    return download


WHISPER = "openai/whisper-tiny"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

SOURCES = {
    "resnet-50": exported("microsoft/resnet-50", "image-classification"),
    "vit": exported("google/vit-base-patch16-224", "image-classification"),
    "detr": exported("facebook/detr-resnet-50", "object-detection"),
    "bert": exported("google-bert/bert-base-uncased", "fill-mask"),
    "distilgpt2": exported("distilbert/distilgpt2", "text-generation-with-past"),
    "t5-small": exported("google-t5/t5-small", "text2text-generation-with-past"),
    "whisper-tiny": exported(WHISPER, "automatic-speech-recognition-with-past"),
    "piper": published(
        "rhasspy/piper-voices", {"model.onnx": PIPER_VOICE, "config.json": PIPER_VOICE + ".json"}
    ),
    "minilm-int8": published(
        "Xenova/all-MiniLM-L6-v2",
        {"model.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"},
    ),
}


def folder_of(name: str) -> Path:
    """The folder of a model's files. It exists only once they are complete."""
    folder = CACHE / name
    if not folder.is_dir():
        unfinished = CACHE / f"{name}.unfinished"
        unfinished.mkdir(parents=True, exist_ok=True)
        SOURCES[name](unfinished)
        unfinished.rename(folder)
    return folder
