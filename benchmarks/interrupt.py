"""How long Ctrl-C takes to stop a build, at every half second into it."""

import signal
import subprocess
import time

from inputs import corpus
from run import build

for preset, name, settings in [
    ("gpt2", "all.txt", []),
    ("gpt2", "dna-50mb.txt", []),
    ("t5", "zh.txt", []),
    ("gpt2", "de.txt", ["model.superwords=true"]),
    ("gpt2", "de.txt", ["pre_tokenizer=[UnicodeScripts, ByteLevel]"]),
]:
    command, waits = build(preset, corpus(name), 32_000, "lossy=true", *settings), []
    for quarter in range(1, 100, 2):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(quarter / 4)
        if process.poll() is not None:
            break
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        waits.append(time.perf_counter() - start)
    print(preset, *settings, name, f"at most {max(waits):.2f} s, of {len(waits)} tries", flush=True)
