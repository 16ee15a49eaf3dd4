"""Edit real folders at random, and compare the verdicts with what AutoTokenizer does.

python benchmarks/verdicts.py diff|check EDITS FOLDER...
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from mutations import check_trials, diff_trials


def sweep(command: str, folder: Path, edits: int) -> Counter[str]:
    trials = {"diff": diff_trials, "check": check_trials}[command]
    seeds, outcomes = [f"{folder.name} {number}" for number in range(edits)], Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for trial in trials(folder, Path(scratch), seeds):
            outcomes[trial.verdict] += 1
            outcomes["changed AutoTokenizer"] += bool(trial.changed)
            if trial.verdict == "incompatible" and not trial.changed:
                outcomes["incompatible, with no change seen"] += 1
            if not trial.is_right:
                outcomes["wrong"] += 1
                print(f"  {trial.verdict}, but {trial.changed}: {trial.edit}")
    return outcomes


if __name__ == "__main__":
    command, edits, *names = sys.argv[1:]
    total = Counter[str]()
    for name in names:
        outcomes = sweep(command, Path(name), int(edits))
        print(f"{name}: {dict(sorted(outcomes.items()))}", flush=True)
        total += outcomes
    print(f"all: {dict(sorted(total.items()))}")
    sys.exit(bool(total["wrong"]))
