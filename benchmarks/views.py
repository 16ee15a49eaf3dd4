"""Time `tokspec compare` and the lab, through the command and the browser.

    python benchmarks/views.py DATA compare [TOKENIZER...]
    python benchmarks/views.py DATA lab

DATA holds flores/*.txt and vocab/*.tiktoken. The lab needs what the tests of the pages need.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOKSPEC = [sys.executable, "-m", "tokspec"]
PARAGRAPH_SENTENCES, KEYSTROKES = 5, 30

# From an input event to the end of the frame that shows its answer.
KEYSTROKE = """return (async (text) => {
  const field = document.getElementById("text");
  const drawn = new Promise((done) =>
    new MutationObserver(done).observe(document.getElementById("decoded"),
      {childList: true, subtree: true}));
  const start = performance.now();
  field.value = text;
  field.dispatchEvent(new Event("input"));
  await drawn;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
})(arguments[0])"""


def time_compare(data: Path, tokenizers: list[str]) -> None:
    ranks = [data / "vocab" / f"{name}_base.tiktoken" for name in ("cl100k", "o200k")]
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        options = ["--parallel", data / "flores", "--html", page]
        start = time.perf_counter()
        command = [*TOKSPEC, "compare", *(tokenizers or ranks), *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print(f"{time.perf_counter() - start:.1f} s, a page of {page.stat().st_size / 1e3:.0f} KB")


def time_lab(data: Path) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import browsers

    command = [*TOKSPEC, "lab", data / "vocab" / "o200k_base.tiktoken"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as lab:
        try:
            page = browsers.start("chromium")
            with page.driver:
                page.open(lab.stdout.readline().strip()).find("#round-pairs tr")
                for language in ("eng_Latn", "pes_Arab", "zho_Hans"):
                    lines = (data / "flores" / f"{language}.txt").read_text("utf-8").split("\n")
                    text = " ".join(lines[:PARAGRAPH_SENTENCES])
                    ends = range(-KEYSTROKES - 1, 0)
                    paste, *times = (page.run(KEYSTROKE, text[:end]) for end in ends)
                    print(
                        f"{language}, {len(text):,} characters: paste {paste:.0f} ms; keystroke "
                        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
                    )
        finally:
            lab.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["compare", "lab"])
    parser.add_argument("tokenizers", nargs="*")
    arguments = parser.parse_args()
    if arguments.what == "compare":
        time_compare(arguments.data, arguments.tokenizers)
    else:
        time_lab(arguments.data)
