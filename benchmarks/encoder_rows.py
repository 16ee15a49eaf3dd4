"""Extend an encoder by 300 tokens of a technical text, train its rows, and compare its outputs.

    apt install debian-handbook
    python benchmarks/encoder_rows.py [TEXT [OPTION]...]

TEXT picks the rows whose names hold it, and the options go to `resize --corpus`. Each row takes a
few minutes, and needs the Hugging Face Hub.
$TOKSPEC_HANDBOOK may name the folder of the English HTML pages of The Debian Administrator's
Handbook. Every tenth paragraph is held out, from the tokenizer too, and measured by sentence with
transformers and sentence-transformers alone.
"""

import html
import os
import re
import shutil
import sys
from pathlib import Path

from inputs import WORK
from measure import run_once

HANDBOOK = Path(os.environ.get("TOKSPEC_HANDBOOK", "/usr/share/doc/debian-handbook/html/en-US"))
MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "sst2": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "ner": "dslim/bert-base-NER",
}


def paragraphs() -> list[str]:
    pages = "".join(path.read_text("utf-8") for path in sorted(HANDBOOK.glob("*.html")))
    if not pages:
        raise SystemExit(f"{HANDBOOK} has no pages. Run: apt install debian-handbook")
    found = re.findall(r'(?s)<div class="para">(.*?)</?div', pages)
    texts = (" ".join(html.unescape(re.sub("<[^>]*>", "", each)).split()) for each in found)
    return list(dict.fromkeys(text for text in texts if len(text) > 40))


def held_out_sentences() -> list[str]:
    return [each for text in paragraphs()[::10] for each in re.split(r"(?<=[.?!]) (?=[A-Z])", text)]


def train(name: str) -> None:
    command, folder = [sys.executable, "-m", "tokspec"], WORK / f"rows-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    text, spec = folder / "handbook.txt", folder / "spec.yaml"
    text.write_text("\n".join(p for i, p in enumerate(paragraphs()) if i % 10), "utf-8")
    spec.write_text(f"base: {MODELS[name]}\nadapt: {{extend_by: 300}}\n", "utf-8")
    run_once([*command, "build", str(spec), f"--corpus={text}", "-o", str(folder / "tokenizer")])
    resize = [*command, "resize", MODELS[name], str(folder / "tokenizer"), "-o"]
    run_once([*resize, str(folder / "resized")])
    cost = run_once([*resize, str(folder / "trained"), f"--corpus={text}", *sys.argv[2:]])
    print(f"{name}: {cost}, {cost.cpu_seconds:.0f} s of processor time", flush=True)


def outputs(name: str, model: str, sentences: list[str]):
    """Return a matrix with a row for each sentence, or for each word."""
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer

    if name == "minilm":
        return SentenceTransformer(model).encode(sentences, batch_size=1, convert_to_tensor=True)
    task = "Token" if name == "ner" else "Sequence"
    module = getattr(transformers, f"AutoModelFor{task}Classification").from_pretrained(model)
    tokenizer, rows = transformers.AutoTokenizer.from_pretrained(model), []
    for number, sentence in enumerate(sentences):
        # The query is the start of this sentence, or of the one before it.
        query = " ".join(sentences[number - number % 2].split()[:8])
        texts = (query, sentence) if name == "reranker" else (sentence,)
        inputs = tokenizer(*texts, return_tensors="pt")
        with torch.no_grad():
            logits = module(**inputs).logits
        if name == "ner":
            words = inputs.word_ids()
            logits = logits[0, [words.index(word) for word in range(words[-2] + 1)]]
        rows.append(logits)
    return torch.cat(rows)


def compare(name: str, old, new) -> str:
    import torch

    if name == "minilm":
        cosines = torch.cosine_similarity(old, new)
        return f"mean cosine {cosines.mean():.4f}, lowest {cosines.min():.2f}"
    if name == "reranker":
        return f"scores differ by {(old - new).abs().mean():.2f}, in a spread of {old.std():.1f}"
    was, now = old.argmax(1), new.argmax(1)
    if name == "ner":
        is_entity = (was > 0) | (now > 0)
        was, now = was[is_entity], now[is_entity]
    return f"{(was == now).float().mean():.1%} of {len(was):,} labels agree"


def report(name: str) -> None:
    from transformers import AutoTokenizer

    folder = WORK / f"rows-{name}"
    before, after = map(AutoTokenizer.from_pretrained, (MODELS[name], folder / "trained"))
    sentences = held_out_sentences()
    changed = [each for each in sentences if max(after.encode(each)) >= len(before)]
    others = [each for each in sentences if each not in changed]
    old = outputs(name, MODELS[name], changed)
    for stage in ("resized", "trained"):
        figures = compare(name, old, outputs(name, str(folder / stage), changed))
        print(f"{name}, {stage}, {len(changed)} sentences with a new token: {figures}", flush=True)
    old, new = (outputs(name, str(model), others) for model in (MODELS[name], folder / "trained"))
    print(f"{name}: the {len(others)} others differ by at most {(old - new).abs().max():.0e}")


def main() -> None:
    names = [name for name in MODELS if "".join(sys.argv[1:2]) in name]
    for name in names:
        train(name)
    for name in names:  # Only now, as a child's peak memory starts from its parent's.
        report(name)


if __name__ == "__main__":
    main()
