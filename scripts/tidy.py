"""Runs clang-tidy on the sources of a finished build, skipping those that passed unchanged.

Usage: tidy.py BUILD_DIR [PATH ...]
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("src", "tools", "python", "tests")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foothill-tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files(build: Path) -> dict[Path, list[Path]]:
    """For each source, every file that the compiler read, as Ninja recorded them."""
    records = output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n")
    lists = [[build / line.strip() for line in record.splitlines()[1:]] for record in records]
    return {files[0].resolve(): files for files in lists if files}


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    chosen = [Path(path).resolve() for path in sys.argv[2:]] or [ROOT / name for name in FOLDERS]
    commands = {
        Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    sources = [source for source in commands if any(map(source.is_relative_to, chosen))]
    includes = included_files(build)
    settings = output_of(CLANG_TIDY, "--version") + digest(ROOT / ".clang-tidy")

    def receipt(source: Path) -> Path:
        # Without the checkout's own path, so that another clone finds the same receipts.
        command = commands[source].replace(str(ROOT), "")
        key = "\n".join([settings, command, *map(digest, includes[source])])
        return CACHE / hashlib.sha256(key.encode()).hexdigest()

    def passes(source: Path) -> bool:
        command = [CLANG_TIDY, "--quiet", "-p", str(build), str(source)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        elif source in includes:
            receipt(source).touch()
        return result.returncode == 0

    CACHE.mkdir(parents=True, exist_ok=True)
    stale = [source for source in sources if source not in includes or not receipt(source).exists()]
    print(f"{CLANG_TIDY}: {len(stale)} of {len(sources)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, stale))
    return 0 if sources and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
