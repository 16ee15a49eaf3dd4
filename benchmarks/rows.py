"""Extend a model by 2,000 tokens, train the new rows, and measure bits per byte on FLORES.

    python benchmarks/rows.py [TEXT]

TEXT picks the rows whose names hold it. Each takes several minutes, and needs the Hugging Face Hub.
The measurement uses transformers alone, on every sixth passage of four devtest sentences.
"""

import json
import math
import resource
import shlex
import shutil
import sys

from inputs import WORK, corpus, flores
from measure import run_once

SMOL, DISTILGPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
UNTIED = str(WORK / "untied")
DEV_LINES = 997  # A FLORES file holds dev, then devtest.

# A name, the model, the corpus, and the language to measure beside English.
ROWS = [
    ("smol-tr", SMOL, "tr", "tur_Latn"),
    ("smol-de", SMOL, "de", "deu_Latn"),
    ("smol-ru", SMOL, "ru", "rus_Cyrl"),
    ("distilgpt2-tr", DISTILGPT2, "tr", "tur_Latn"),
    ("untied-tr", UNTIED, "tr", "tur_Latn"),
]


def passages(language: str) -> list[str]:
    devtest = flores(language)[DEV_LINES:]
    return [" ".join(devtest[start : start + 4]) for start in range(0, len(devtest), 24)]


def load(name):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)


def bits_per_byte(model, tokenizer, language: str) -> str:
    import torch

    texts, nats, tokens = passages(language), 0.0, 0
    for text in texts:
        ids = torch.tensor([tokenizer.eos_token_id, *tokenizer(text).input_ids])
        with torch.no_grad():
            logits = model(ids[None, :-1]).logits[0].float()
        nats += torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum").item()
        tokens += len(ids) - 1
    bits = nats / math.log(2) / sum(len(text.encode()) for text in texts)
    return f"{language} {bits:.3f} in {tokens:,} tokens"


def save_untied() -> None:
    """SmolLM2, with a copy of its embeddings as a head of its own."""
    import torch

    model, tokenizer = load(SMOL)
    model.config.tie_word_embeddings = False
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    model.save_pretrained(UNTIED)
    tokenizer.save_pretrained(UNTIED)


def train(name: str, model: str, text: str) -> None:
    command, folder = [sys.executable, "-m", "tokspec"], WORK / f"rows-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    spec, source = WORK / f"rows-{name}.yaml", f"--corpus={corpus(f'{text}.txt')}"
    spec.write_text(f"base: '{model}'\nadapt: {{extend_by: 2000}}\n", "utf-8")
    run_once([*command, "build", str(spec), source, "-o", str(folder / "tokenizer")])
    resize = [*command, "resize", model, str(folder / "tokenizer"), "-o"]
    run_once([*resize, str(folder / "resized")])
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    training = shlex.join([*resize, str(folder / "trained"), source, "--json"])
    cost = run_once(["sh", "-c", f"{training} > {shlex.quote(str(folder / 'report.json'))}"])
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{name}: {cost}, {seconds:.0f} s of processor time")
    print(json.loads((folder / "report.json").read_text("utf-8")), flush=True)


def report(name: str, model: str, language: str) -> None:
    import torch

    def show(label, module, tokenizer, *languages):
        figures = (bits_per_byte(module, tokenizer, each) for each in languages)
        print(f"{name}, {label}: {'; '.join(figures)}", flush=True)

    original, own_tokenizer = load(model)
    trained, tokenizer = load(WORK / f"rows-{name}" / "trained")
    show("original", original, own_tokenizer, language, "eng_Latn")
    show("trained", trained, tokenizer, language, "eng_Latn")
    show("resized", *load(WORK / f"rows-{name}" / "resized"), language)
    torch.manual_seed(0)
    original.resize_token_embeddings(len(tokenizer))
    show("resize_token_embeddings", original, tokenizer, language)


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    rows = [row for row in ROWS if "".join(sys.argv[1:]) in row[0]]
    for name, model, text, _ in rows:
        if model == UNTIED:
            run_once([sys.executable, __file__, "--save-untied"])
        train(name, model, text)
    # Only now, as a child's peak memory starts from its parent's.
    for name, model, _, language in rows:
        report(name, model, language)


if __name__ == "__main__":
    if sys.argv[1:] == ["--save-untied"]:
        save_untied()
    else:
        main()
