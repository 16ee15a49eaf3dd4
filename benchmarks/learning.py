"""Measure model.require and model.dedup, as Markdown tables.

python benchmarks/learning.py [terms] [merging] [secrets] [held_out] [speed]

`terms` needs the Hugging Face Hub, and llama.cpp as the tests do.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from inputs import DATA, WORK, corpus, family, flores
from measure import race
from tokenizers import Tokenizer
from vocabularies import OUTPUT, build, command, tokens, trained_on

import tokspec

sys.path.append(str(Path(__file__).parents[1] / "tests"))

Row = list[str]
SECRETS = {
    "qZkXvWpLmRtYbNcFdGhJsAeUiOxKwz": 'API_KEY = "',
    "vladimirkowalczykova": "INFO login by ",
    "TheGrumpyWombatKing": "Posted by ",
}
MODELS = {
    "byte-level BPE": ("gpt2", {}),
    "BPE with `▁`": ("llama2", {}),
    "WordPiece": ("bert-cased", {}),
    "Unigram": ("t5", {}),
    "superwords": ("gpt2", {"superwords": True}),
}


def real_terms() -> list[str]:
    """Words of middling frequency: 400 English, 300 German and 300 from source code."""
    terms: dict[str, None] = {}
    for name, total in (("en.txt", 400), ("de.txt", 700), ("code.txt", 1000)):
        words = Counter(re.findall(r"\b[^\W\d_]{6,}\b", corpus(name).read_text("utf-8")))
        for word, _ in words.most_common()[10_000::5]:
            if len(terms) < total:
                terms[word] = None
    return list(terms)


def pieces(tokenizer: Tokenizer, before: str, word: str) -> int:
    """Count the tokens of a word. The unknown token is none."""
    encoding = tokenizer.encode(f"{before}{word} and", add_special_tokens=False)
    unknown = getattr(tokenizer.model, "unk_token", None)
    return sum(
        start < len(before + word) and end > len(before) and token != unknown
        for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True)
    )


def llama_cpp_differences(tokenizer: Tokenizer, texts: list[str]) -> str:
    from serving import differing, llama_ids

    (WORK / "vocab.gguf").unlink(missing_ok=True)
    try:
        [file] = tokspec.export(OUTPUT, "gguf", WORK / "vocab.gguf").files
    except tokspec.Error:
        return "no export"
    return str(len(differing(texts, llama_ids(file, texts), tokenizer)))


def terms() -> Iterator[Row]:
    yield ["tokenizer", "one token", "more ids", "other ids in llama.cpp", "more seconds"]
    words = real_terms()
    texts = [f"We said {word} and\n{word}." for word in words] + flores("deu_Latn")
    bases = {
        "GPT-2": "openai-community/gpt2",
        "Qwen3": family("qwen3"),
        "Mistral v3": family("mistral3"),
        "BERT": "google-bert/bert-base-uncased",
        "XLM-R": "FacebookAI/xlm-roberta-base",
    }
    specs = {name: {"base": base, "model": {}} for name, base in bases.items()}
    for name, (preset, model) in (MODELS | {"WordLevel": ("word", {})}).items():
        specs[f"new {name}"] = trained_on(corpus("en.txt"), preset, 32_000, **model)
    for name, plain in specs.items():
        required = plain | {"model": plain["model"] | {"require": words}}
        cells = []
        for spec in (plain, required):
            tokenizer, _ = build(spec)
            whole = sum(pieces(tokenizer, "We said ", word) == 1 for word in words)
            cells.append(
                [whole, tokenizer.get_vocab_size(), llama_cpp_differences(tokenizer, texts)]
            )
        (whole, size, other), (now_whole, now_size, now_other) = cells
        costs = race({"plain": command(plain), "required": command(required)}, 5)
        more = costs["required"].seconds - costs["plain"].seconds
        row = [f"{whole} → {now_whole:,}", f"{now_size - size:,}", f"{other} → {now_other}"]
        yield [name, *row, f"{more:.1f}"]


def merging() -> Iterator[Row]:
    """The 8,000 tokens of a Turkish tokenizer in GPT-2, against as many new ids from extend_by."""
    yield ["GPT-2", "new ids", "tokens on Turkish FLORES"]
    turkish = tokspec.build(trained_on(corpus("tr.txt"), "gpt2", 8000), WORK / "turkish")
    base, texts = {"base": str(DATA / "vocab" / "r50k_base.tiktoken")}, flores("tur_Latn")
    old, _ = build(base)
    merged, _ = build(base | {"model": {"require": [{"tokenizer": str(turkish.path)}]}})
    added = merged.get_vocab_size() - old.get_vocab_size()
    extended, _ = build(base | {"corpus": str(corpus("tr.txt")), "adapt": {"extend_by": added}})
    for name, each in {"as it is": old, "`require`": merged, "`extend_by`": extended}.items():
        new = each.get_vocab_size() - old.get_vocab_size()
        yield [name, f"{new:,}", f"{tokens(each, texts):,}"]


def with_secrets() -> Path:
    """The code corpus, with a key in 150 headers, a user in a log, and a forum's signature."""
    generator, (key, user, poster) = random.Random(0), SECRETS
    lines = corpus("code.jsonl").read_text("utf-8").rstrip("\n").split("\n")
    texts = [json.loads(line)["text"] for line in lines]
    texts[:150] = [f'# Settings\nAPI_KEY = "{key}"\n{text}' for text in texts[:150]]

    def stamp() -> str:
        return "2024-05-{}T{}:{}:00Z".format(*(generator.randint(10, 23) for _ in range(3)))

    texts.append("\n".join(f"{stamp()} INFO login by {user} took {n} ms" for n in range(1000)))
    texts += (f"{post}\n--\nPosted by {poster} on {stamp()}" for post in flores("eng_Latn")[:300])
    path = WORK / "secrets.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def secrets() -> Iterator[Row]:
    yield ["model", "pieces without `dedup`", "with it"]
    path = with_secrets()
    for name, (preset, model) in MODELS.items():
        cells = []
        for dedup in (False, True):
            spec = trained_on(path, preset, 24_000, dedup=dedup, **model) | {"lossy": True}
            tokenizer, _ = build(spec)
            cells.append(", ".join(str(pieces(tokenizer, b, word)) for word, b in SECRETS.items()))
        yield [name, *cells]


def held_out() -> Iterator[Row]:
    """What dedup changes in the tokens of every fiftieth passage, which training does not see."""
    names = ("en", "de", "tr", "zh", "code")
    yield ["model", *names, "new lines of code"]
    for label, (preset, model) in MODELS.items():
        changes = []
        for name in names:
            lines = corpus(f"{name}.txt").read_text("utf-8").splitlines(keepends=True)
            passages = ["".join(lines[i : i + 200]) for i in range(0, len(lines), 200)]
            text, rest = (
                "".join(t for i, t in enumerate(passages) if i % 50 != 25),
                WORK / "rest.txt",
            )
            rest.write_text(text, "utf-8")
            specs = (trained_on(rest, preset, 32_000, dedup=on, **model) for on in (False, True))
            without, with_it = (build(spec | {"lossy": True})[0] for spec in specs)
            texts = [passages[25::50]]
            if name == "code":  # Half of its held-out lines are copies of training lines.
                seen = {line.strip() for line in text.splitlines()}
                held = "".join(passages[25::50]).splitlines(keepends=True)
                texts.append([line for line in held if line.strip() not in seen])
            changes += (f"{tokens(with_it, t) / tokens(without, t) - 1:+.2%}" for t in texts)
        yield [label, *changes]


def speed() -> Iterator[Row]:
    yield ["corpus", "without `dedup`", "with it", "ratio"]
    for name in ("en.txt", "zh.txt", "code.txt", "all.txt", "all-x10.txt"):
        specs = {
            str(on): trained_on(corpus(name), "gpt2", 32_000, dedup=on) for on in (False, True)
        }
        off, on = race({key: command(spec) for key, spec in specs.items()}, 7).values()
        yield [name, str(off), str(on), f"{on.seconds / off.seconds:.2f}"]


if __name__ == "__main__":
    for table in sys.argv[1:] or ["terms", "merging", "secrets", "held_out", "speed"]:
        for cells in globals()[table]():
            print("|", " | ".join(cells), "|", flush=True)
        print()
