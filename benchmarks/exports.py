"""Count the texts on which llama.cpp agrees with transformers: with our file, and its converter's.

    python benchmarks/exports.py TOKENIZER[=MODEL_TYPE]...

Each tokenizer is tried as it is, and extended by 2,000 tokens on Turkish. MODEL_TYPE, llama by
default, decides how the converter reads it. It needs the variables that the tests of llama.cpp do.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from serving import chats, llama_cpp_source, llama_ids, plain_texts
from support import corpus_sample
from transformers import AutoConfig, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES as CAUSAL
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES as ENCODERS

import tokspec


def our_file(folder: Path, scratch: Path) -> Path | None:
    try:
        return tokspec.export(folder, "gguf", scratch / "ours.gguf").files[0]
    except tokspec.InputError as refusal:
        print(refusal.cause, file=sys.stderr)
        return None


def converters_file(folder: Path, model_type: str, rows: int, scratch: Path) -> Path | None:
    checkpoint, file = shutil.copytree(folder, scratch / "checkpoint"), scratch / "theirs.gguf"
    config = AutoConfig.for_model(model_type, vocab_size=rows)
    is_encoder = "bert" in model_type
    config.architectures = [(ENCODERS if is_encoder else CAUSAL)[model_type]]
    config.save_pretrained(checkpoint)
    script = llama_cpp_source() / "convert_hf_to_gguf.py"
    command = [sys.executable, "-B", script, checkpoint, "--vocab-only", "--outfile", file]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        print(done.stderr.splitlines()[-1], file=sys.stderr)
    return None if done.returncode else file


def row(folder: Path, model_type: str) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    texts = [*plain_texts(), *(chats(tokenizer) if tokenizer.eos_token else ())]
    wanted = tokenizer(texts)["input_ids"]

    def agreeing(file: Path | None) -> str:
        if file is None:
            return "refused"
        try:
            pairs = zip(llama_ids(file, texts), wanted, strict=True)
        except AssertionError:
            return "does not load"
        return f"{sum(theirs == ours for theirs, ours in pairs):,}"

    with tempfile.TemporaryDirectory() as scratch:
        ours = our_file(folder, Path(scratch))
        theirs = converters_file(folder, model_type, len(tokenizer), Path(scratch))
        return [f"{len(texts):,}", agreeing(ours), agreeing(theirs)]


if __name__ == "__main__":
    print("| tokenizer | texts | tokspec | converter | extended: tokspec | converter |")
    print("|---|---|---|---|---|---|")
    for argument in sys.argv[1:]:
        name, _, kind = argument.partition("=")
        with tempfile.TemporaryDirectory() as work:
            base, extended = Path(name), Path(work, "extended")
            if not base.is_dir():
                base = Path(work, "base")
                tokspec.export(name, "transformers", base)
            spec = {"base": base, "adapt": {"extend_by": 2000}}
            tokspec.build(spec, extended, corpus=corpus_sample("tr", 1_000_000))
            cells = row(base, kind or "llama") + row(extended, kind or "llama")[1:]
        print(f"| {' | '.join([Path(name).name, *cells])} |", flush=True)
