"""The benchmarks' corpora, made from the shared data when first asked for."""

import gzip
import json
import lzma
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

DATA = Path(os.environ.get("TOKSPEC_DATA", Path(__file__).parents[2] / "shared" / "data"))
WORK = Path(os.environ.get("TOKSPEC_BENCH", Path(tempfile.gettempdir(), "tokspec-benchmarks")))
LANGUAGES = ("de", "en", "fa", "hi", "ru", "tr", "zh")


def corpus(name: str) -> Path:
    """`en.txt`, `all.txt`, `en.jsonl` and so on: see `_make`."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, name], check=True)
        (WORK / f"{name}.partial").rename(path)
    return path


def in_shards(text: Path, extension: str) -> Path:
    """A text file as 16 shards of `jsonl.zst` or `parquet`, with about 20 kB in each record."""
    folder = WORK / f"{text.stem}-{extension}"
    if not folder.exists():
        subprocess.run([sys.executable, __file__, folder.name, str(text), extension], check=True)
        (WORK / f"{folder.name}.partial").rename(folder)
    return folder


def _make_shards(folder: Path, text: Path, extension: str) -> None:
    import pyarrow.parquet

    folder.mkdir(parents=True, exist_ok=True)
    with text.open(encoding="utf-8", newline="") as file:
        for number in range(1, 17):
            texts, size = [], 0
            while number == 16 or size < text.stat().st_size / 16:
                if not (lines := file.readlines(20_000)):
                    break
                texts.append("".join(lines))
                size += len(texts[-1].encode())
            path = folder / f"{number:02}.{extension}"
            if extension == "parquet":
                pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path, 1000)
                continue
            with pyarrow.output_stream(path, "zstd") as shard:
                for row, each in enumerate(texts):
                    record = {"id": f"{number}-{row}", "text": each, "meta": {"size": len(each)}}
                    shard.write(json.dumps(record).encode() + b"\n")


def family(name: str) -> str:
    folder = WORK / "families" / name
    if not folder.exists():
        with tarfile.open(DATA / "families" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return str(next(folder.rglob("tokenizer_config.json")).parent)


def flores(language: str) -> list[str]:
    return (DATA / "flores" / f"{language}.txt").read_text("utf-8").rstrip("\n").split("\n")


def _lines(name: str) -> list[str]:
    return corpus(name).read_text("utf-8").split("\n")


def _make(name: str, path: Path) -> None:
    match name:
        case "all.txt":
            parts = [f"{language}.txt" for language in (*LANGUAGES, "code")]
            path.write_bytes(b"".join(corpus(part).read_bytes() for part in parts))
        case "code.txt":
            files = (json.loads(line)["text"] for line in _lines("code.jsonl") if line)
            path.write_text("".join(files), "utf-8")
        case "all-x10.txt":
            with path.open("wb") as file:
                file.writelines([corpus("all.txt").read_bytes()] * 10)
        case "en-x5.txt":
            path.write_bytes(corpus("en.txt").read_bytes() * 5)
        case "en-1mb.txt":
            path.write_bytes(corpus("en.txt").read_bytes()[: 10**6].rpartition(b"\n")[0])
        case "en.txt.gz":
            path.write_bytes(gzip.compress(corpus("en.txt").read_bytes(), 6))
        case "en.jsonl":
            rows = (json.dumps({"text": line}) + "\n" for line in _lines("en.txt"))
            path.write_text("".join(rows), "utf-8")
        case "en.parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table({"text": _lines("en.txt")}), path)
        case "en-files":
            path.mkdir()
            lines = _lines("en.txt")
            for number in range(10_000):
                part = lines[number * len(lines) // 10_000 : (number + 1) * len(lines) // 10_000]
                (path / f"{number:05}.txt").write_text("\n".join(part), "utf-8")
        case "en-files.zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for file in sorted(corpus("en-files").iterdir()):
                    archive.write(file, file.name)
        case "dna-5mb.txt" | "dna-50mb.txt":
            size = int(name[4:-6]) * 10**6
            path.write_bytes(random.Random(0).randbytes(size).translate(b"ACGT" * 64))
        case "unspaced-5mb.txt" | "unspaced-50mb.txt":
            # Chinese, then minified code, then the rest, with all white space taken out.
            order = ("zh.txt", "code.txt", "de.txt")
            text = "".join("".join(corpus(part).read_text("utf-8").split()) for part in order)
            step = 10 if "-5mb" in name else 1
            parts = (text[i : i + 10**4] for i in range(0, len(text), 10**4 * step))
            path.write_text("".join(parts).encode()[: 5 * 10**7 // step].decode(errors="ignore"))
        case _:
            path.write_bytes(lzma.decompress((DATA / "corpus" / f"{name}.xz").read_bytes()))


if __name__ == "__main__":
    partial = WORK / f"{sys.argv[1]}.partial"
    if sys.argv[2:]:
        _make_shards(partial, Path(sys.argv[2]), sys.argv[3])
    else:
        _make(sys.argv[1], partial)
