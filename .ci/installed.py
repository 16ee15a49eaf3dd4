"""What must work wherever tokspec is installed: a preset builds, and the lab serves its page."""

import os
import re
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from urllib.request import urlopen

from transformers import AutoTokenizer

checkout = Path(__file__).resolve().parents[1]
tokspec = str(Path(sys.executable).with_name("tokspec"))
assert not Path(str(files("tokspec"))).is_relative_to(checkout / "src")
assert files("tokspec").joinpath("py.typed").is_file()

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    corpus, built = checkout / "pipelines" / "data" / "turkish.txt", "saved_tokenizers/bert-uncased"
    settings = ["--set=language=tr", "--set=model.vocab_size=400"]
    subprocess.run([tokspec, "build", "bert-uncased", f"--corpus={corpus}", *settings], check=True)
    tokenizer = AutoTokenizer.from_pretrained(built)
    assert tokenizer.decode(tokenizer.encode("IŞIK")) == "[CLS] ışık [SEP]"
    subprocess.run([tokspec, "compare", built, "--html=a.html"], check=True, capture_output=True)

    with subprocess.Popen([tokspec, "lab", "--port=0"], stdout=subprocess.PIPE, text=True) as lab:
        try:
            address = re.search(r"http://\S+", lab.stdout.readline())[0]
            assert "kedi" in urlopen(address, timeout=60).read().decode()
        finally:
            lab.terminate()
print(f"tokspec works on Python {sys.version.split()[0]}")
