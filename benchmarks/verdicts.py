"""Edit real folders at random, and compare the verdicts of `diff` with what AutoTokenizer does.

python benchmarks/verdicts.py EDITS FOLDER...
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import tokspec

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from mutations import is_right, load, mutated_copy, observed


def sweep(folder: Path, edits: int) -> Counter[str]:
    old, outcomes = load(folder), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        for seed in range(edits):
            mutation = mutated_copy(folder, copy, f"{folder.name} {seed}")
            changed = observed(old, load(copy), mutation.texts)
            outcomes["changed AutoTokenizer"] += bool(changed)
            try:
                difference = tokspec.diff(folder, copy)
            except tokspec.InputError:
                outcomes["unreadable"] += 1
                continue
            outcomes[difference.verdict] += 1
            if not is_right(difference, changed):
                outcomes["wrong"] += 1
                print(f"  {difference.verdict}, but {changed}: {seed}: {mutation.description}")
    return outcomes


if __name__ == "__main__":
    total = Counter[str]()
    for name in sys.argv[2:]:
        outcomes = sweep(Path(name), int(sys.argv[1]))
        print(f"{name}: {dict(sorted(outcomes.items()))}", flush=True)
        total += outcomes
    print(f"all: {dict(sorted(total.items()))}")
    sys.exit(bool(total["wrong"]))
