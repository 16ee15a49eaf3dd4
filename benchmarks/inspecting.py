"""Time `tokspec inspect` on English, against a script that only calls `encode_batch_fast`.

    python benchmarks/inspecting.py [--repeats N] [--cpu] [TOKENIZER...]

Each figure is a whole process, which loads the tokenizer. A tokenizer is one of the shared data's
families, or a preset, which is built at 32,000 tokens from the same text.
"""

import argparse
import sys

from inputs import DATA, WORK, corpus, family
from measure import race, run_once

TOKSPEC = [sys.executable, "-m", "tokspec"]
# en-x5.txt is en.txt five times over: more text, and no more distinct words.
CASES = {
    "gpt2": ["en.txt"],
    "bert-uncased": ["en.txt"],
    "t5": ["en.txt"],
    "gptoss": ["en.txt", "en-x5.txt"],
    "gemma3": ["en.txt", "en-x5.txt"],
}

SCRIPT = """
import sys
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
with open(sys.argv[2], encoding="utf-8") as file:
    while lines := file.readlines(1 << 22):
        tokenizer.encode_batch_fast(lines, add_special_tokens=False)
"""


def folder_of(name: str) -> str:
    if (DATA / "families" / f"{name}.tar.xz").exists():
        return family(name)
    folder = str(WORK / "inspected" / name)
    options = ["--corpus", str(corpus("en.txt")), "--set", "model.vocab_size=32000", "-o", folder]
    run_once([*TOKSPEC, "build", name, *options])
    return folder


def main(names: list[str], repeats: int, clock: str) -> None:
    print("| tokenizer | corpus | `inspect` | peak | `encode_batch_fast` | ratio |")
    print("|---|---|---|---|---|---|")
    for name in names:
        folder = folder_of(name)
        inspect = [*TOKSPEC, "inspect", folder]
        run_once([*inspect, "--corpus", str(corpus("en-1mb.txt"))])  # Compiles the kernels.
        alone = race({name: inspect}, repeats)[name]
        print(f"| {name} | none | {getattr(alone, clock):.1f} s | {alone.megabytes:,.0f} MB | | |")
        for text in map(corpus, CASES.get(name, ["en.txt"])):
            commands = {
                "ours": [*inspect, "--corpus", str(text)],
                "theirs": [sys.executable, "-c", SCRIPT, folder, str(text)],
            }
            costs = race(commands, repeats)
            ours, theirs = (getattr(cost, clock) for cost in costs.values())
            cells = f"{ours:.1f} s | {costs['ours'].megabytes:,.0f} MB | {theirs:.1f} s"
            print(f"| | {text.name} | {cells} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tokenizers", nargs="*", default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="CPU time, and not elapsed time")
    arguments = parser.parse_args()
    main(arguments.tokenizers, arguments.repeats, "cpu_seconds" if arguments.cpu else "seconds")
