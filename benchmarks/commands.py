"""Time the commands around a build, at a usual size and at ten times that.

    pip install ".[gguf,models,parquet,tiktoken]"
    python benchmarks/commands.py [TEXT]

TEXT picks the rows whose names hold it. Each is timed as a whole process, and then as a call in a
Python that has made the same call before.
"""

import json
import logging
import shutil
import sys
import time
from collections.abc import Iterator

from inputs import WORK, corpus
from measure import run_once

import tokspec

FOLDER, OUTPUT = WORK / "commands", WORK / "commands" / "output"
TOKENS, MEGABYTES = 25_000, 12  # The usual size.


def prepare(scale: int) -> dict:
    """Make tokenizers, a model and chats, from the end of the mixed corpus."""
    from transformers import GPT2Config, GPT2LMHeadModel

    folder = FOLDER / str(scale)
    names = "text.txt", "chats.jsonl", "bpe", "other", "pieces", "model", "extend.yaml"
    made = {name.partition(".")[0]: folder / name for name in names}
    if folder.exists():
        return made
    folder.mkdir(parents=True)
    text = corpus("all.txt").read_bytes()[-MEGABYTES * scale * 10**6 :].decode(errors="ignore")
    made["text"].write_text(text, "utf-8")
    with made["chats"].open("w", encoding="utf-8") as file:
        for start in range(0, len(text), 1000):
            turns = {
                "user": text[start : start + 200],
                "assistant": text[start + 200 : start + 1000],
            }
            messages = [{"role": role, "content": content} for role, content in turns.items()]
            print(json.dumps({"messages": messages}), file=file)
    for name, preset in {"other": "llama3", "pieces": "llama2", "bpe": "gpt2"}.items():
        settings = {"model.vocab_size": TOKENS * scale}
        built = tokspec.build(preset, made[name], corpus=made["text"], settings=settings)
    GPT2LMHeadModel(GPT2Config(**built.model_kwargs, n_layer=2)).save_pretrained(made["model"])
    tokspec.export(built, "transformers", made["model"])
    made["extend"].write_text(f"base: bpe\nadapt: {{extend_by: {TOKENS * scale // 10}}}\n")
    return made


def jobs(made: dict, scale: int) -> Iterator[tuple[str, str, list, dict]]:
    """Yield a name, a command, and the arguments and options that it has in both interfaces."""
    bpe, out, size = made["bpe"], {"output": OUTPUT}, f"model.vocab_size={TOKENS * scale}"
    yield "build from chats", "build", ["gpt2"], {"corpus": made["chats"], **out}
    check = {"corpus": made["text"], "settings": [size], "output": bpe, "check": True}
    yield "build --check", "build", ["gpt2"], check
    yield "extend_by", "build", [made["extend"]], {"corpus": corpus("de.txt"), **out}
    yield "add", "add", [bpe, "<x>"], out
    yield "diff", "diff", [bpe, made["model"]], {}
    yield "diff, incompatible", "diff", [bpe, made["other"]], {}
    yield "check --runtime", "check", [bpe], {"runtime": "llama.cpp"}
    for name, to in [("bpe", "gguf"), ("bpe", "tiktoken"), ("pieces", "sentencepiece")]:
        yield f"export --to {to}", "export", [made[name]], {"to": to, **out}
    yield "resize", "resize", [made["model"], made["other"]], out


def flags(options: dict) -> Iterator[str]:
    for key, value in options.items():
        if key == "settings":
            yield from (f"--set={each}" for each in value)
        else:
            yield f"--{key}" if value is True else f"--{key}={value}"


def clear_output() -> None:
    if OUTPUT.is_dir():
        shutil.rmtree(OUTPUT)
    OUTPUT.unlink(missing_ok=True)


def main() -> None:
    logging.disable()
    for scale in (1, 10):
        for name, command, arguments, options in jobs(prepare(scale), scale):
            if "".join(sys.argv[1:]) not in name:
                continue
            for _ in range(2):
                clear_output()
                start = time.perf_counter()
                getattr(tokspec, command)(*arguments, **options)
                call = time.perf_counter() - start
            clear_output()
            line = [sys.executable, "-m", "tokspec", command, *map(str, arguments), *flags(options)]
            process = run_once(line, status=int("incompatible" in name)).seconds
            print(f"{name}, {scale}x: process {process:.2f} s, call {call:.2f} s", flush=True)


if __name__ == "__main__":
    main()
