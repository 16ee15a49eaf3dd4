"""What language rules do to token counts and to build times, as Markdown tables.

pip install ".[jieba]"
python benchmarks/languages.py [tokens] [corpora] [speed] [chinese]
"""

import logging
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inputs import WORK, corpus, flores
from measure import race

import tokspec
from tokspec.corpus.blocks import START, Block
from tokspec.counting.chunks import Chunker, Scratch
from tokspec.counting.memory import TableSizes
from tokspec.counting.pretokenize.fast_path import fast_steps
from tokspec.pipeline.resolve import resolve
from tokspec.progress import Progress
from tokspec.spec.schema.language import all_languages, find_language

Row = list[str]
OUTPUT = WORK / "languages"
DEV_LINES = 997  # A FLORES file holds dev, then devtest.


def built(preset: str, size: int, source: Path | list[str], **keys: Any) -> tokspec.Built:
    spec = {"extends": preset, "model": {"vocab_size": size}, "lossy": True, **keys}
    return tokspec.build(spec, OUTPUT, corpus=source)


def ids(tokenizer: tokspec.Built, texts: list[str]) -> list[int]:
    encodings = tokenizer.bundle.backend.encode_batch_fast(texts, add_special_tokens=False)
    return [number for encoding in encodings for number in encoding.ids]


def pair(preset: str, size: int, source: Path | list[str], code: str, texts: list[str]) -> str:
    counts = (len(ids(built(preset, size, source, language=codes), texts)) for codes in ([], code))
    return " → ".join(f"{count:,}" for count in counts)


def tokens() -> Iterator[Row]:
    """Tokens for FLORES devtest without and with the rules, at 4,000 trained on FLORES dev."""
    yield ["language", "codes", "`gpt2`", "`bert-uncased`", "words respelled"]
    for language in sorted(all_languages(), key=lambda language: language.name):
        lines = flores(language.flores)
        dev, test = lines[:DEV_LINES], lines[DEV_LINES:]
        cells = [pair(p, 4000, dev, language.code, test) for p in ("gpt2", "bert-uncased")]
        plain, mended = (
            built("bert-uncased", 4000, dev, language=codes).bundle.backend.normalizer.normalize_str
            for codes in ([], language.code)
        )
        words = " ".join(test).split()
        share = sum(plain(word) != mended(word) for word in words) / len(words)
        yield [language.name, f"`{language.code}`, `{language.flores}`", *cells, f"{share:.0%}"]


def corpora() -> Iterator[Row]:
    """Tokens for all of FLORES without and with the rules, at 16,000 trained on a corpus."""
    yield ["corpus", "`gpt2`", "`llama3`"]
    for code in ("hi", "fa", "tr"):
        texts, path = flores(find_language(code).flores), corpus(f"{code}.txt")
        yield [path.name, *(pair(p, 16_000, path, code, texts) for p in ("gpt2", "llama3"))]


def speed() -> Iterator[Row]:
    """Whole builds at 16,000, and the chunks that counting cuts the first megabyte into."""
    yield ["preset", "corpus", "rules", "without", "with", "fast path", "chunks kept"]
    for preset, code, key in [
        ("bert-uncased", "de", "language=de"),
        ("bert-uncased", "tr", "language=tr"),
        ("bert-uncased", "fa", "language=fa"),
        ("gpt2", "hi", "language=hi"),
        ("llama3", "tr", "language=tr"),
        ("multilingual", "zh", "segmenter=jieba"),
    ]:
        path = corpus(f"{code}.txt")
        command = [sys.executable, "-m", "tokspec", "build", preset, f"--corpus={path}"]
        command += [f"-o{OUTPUT}", "--set=model.vocab_size=16000", "--set=lossy=true"]
        costs = race({"without": command, "with": [*command, f"--set={key}"]}, 3, patience=3)
        sample = path.read_bytes()[: 10**6].rpartition(b"\n")[0]
        mended, plain = (_chunks(tokspec.load_spec(preset, keys), sample) for keys in ([key], []))
        times = (f"{cost.seconds:.2f} s" for cost in costs.values())
        outcome = ["yes" if mended else "no", f"{mended / plain:.0%}"]
        yield [f"`{preset}`", path.name, f"`{key.replace('=', ': ')}`", *times, *outcome]


def _chunks(spec: tokspec.Spec, text: bytes) -> int:
    """How many chunks the fast path cuts the text into, or 0 if there is no fast path."""
    if (steps := fast_steps(resolve(spec, Progress()))) is None:
        return 0
    chunker = Chunker(steps)
    return sum(
        chunker.chunks(job, Scratch()).size
        for job in chunker.batches([Block(START + text)], TableSizes())
    )


def chinese() -> Iterator[Row]:
    """Tokens for FLORES in Chinese, and the runs that are cut as jieba.cut(HMM=False) cuts them."""
    import jieba

    texts, path = flores("zho_Hans"), corpus("zh.txt")
    runs = re.findall("[\u4e00-\u9fd5]+", "\n".join(texts))
    words = [jieba.lcut(run, HMM=False) for run in runs]
    yield ["spec", "vocabulary", "build", "tokens", "unknown", "runs cut as by Jieba"]
    for name, spec, source in [
        ("characters", {"extends": "bert-chinese"}, path),
        ("subwords", {"extends": "multilingual"}, path),
        ("subwords within words", {"extends": "multilingual", "segmenter": "jieba"}, path),
        ("the same, WordPiece", {"extends": "bert-chinese", "segmenter": "jieba"}, path),
        ("words", {"model": "Unigram", "segmenter": "jieba"}, None),
    ]:
        start = time.perf_counter()
        tokenizer = tokspec.build({"language": "zh", **spec}, OUTPUT, corpus=source)
        seconds, found = time.perf_counter() - start, ids(tokenizer, texts)
        cuts = tokenizer.bundle.backend.encode_batch(runs, add_special_tokens=False)
        agreed = sum(
            [run[first:last] for first, last in cut.offsets] == expected
            for run, cut, expected in zip(runs, cuts, words, strict=True)
        )
        unknown = found.count(tokenizer.bundle.unknown_id) / len(found)
        sizes = [f"{tokenizer.vocab_size:,}", f"{seconds:.1f} s", f"{len(found):,}"]
        yield [name, *sizes, f"{unknown:.2%}", f"{agreed / len(runs):.2%}"]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    tables = {table.__name__: table for table in (tokens, corpora, speed, chinese)}
    for name in sys.argv[1:] or tables:
        print(f"\n{tables[name].__doc__}\n")
        for number, row in enumerate(tables[name]()):
            print("|", " | ".join(row), "|", flush=True)
            if number == 0:
                print("|" + "---|" * len(row))
