"""The real runtimes, and the texts on which they must agree with transformers."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from support import CORPORA, corpus_sample, flores, shared, unavailable

from tokspec.formats.probes import TRIAL_TEXTS

CHAT_TEMPLATE = (
    "{% for m in messages %}{{ '[' + m.role + ']' + m.content + eos_token + '\n' }}{% endfor %}"
)


def folder_in(variable, what):
    if not os.environ.get(variable):
        unavailable(f"${variable}, {what}")
    return Path(os.environ[variable])


def llama_cpp(path):
    """A path in the installed llama.cpp."""
    return folder_in("TOKSPEC_LLAMA_CPP", "the prefix of llama.cpp from conda-forge") / path


def llama_cpp_source():
    return folder_in("TOKSPEC_LLAMA_CPP_SOURCE", "a checkout of llama.cpp")


def run_on_texts(command, texts):
    done = subprocess.run(command, input=json.dumps(texts).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    return json.loads(done.stdout)


def ask_llama(gguf, question, texts=()):
    script = Path(__file__).parent / "runtimes" / "llama_tokenize.py"
    command = [sys.executable, script, llama_cpp("lib/libllama.so"), gguf, question]
    return run_on_texts(command, texts)


def llama_ids(gguf, texts):
    return ask_llama(gguf, "ids", texts)


def differing(texts, theirs, backend, add_special_tokens=True):
    ours = backend.encode_batch_fast(texts, add_special_tokens=add_special_tokens)
    return [text for text, ids, our in zip(texts, theirs, ours, strict=True) if ids != our.ids]


@cache
def training_texts():
    return [text for name in CORPORA for text in corpus_sample(name, 60_000)]


@cache
def sentences(step=25):
    languages = sorted(path.stem for path in shared("flores").glob("*.txt"))
    assert len(languages) == 25
    return [line for language in languages for line in flores(language)[::step]]


def plain_texts():
    """Text with no special token, that starts with no space."""
    awkward = [text for text in TRIAL_TEXTS if not text.startswith(" ")]
    return [*awkward, *sentences(), *corpus_sample("code", 60_000)]


def chats(tokenizer):
    """Conversations in the tokenizer's template, or else in a plain one."""
    template = tokenizer.chat_template or CHAT_TEMPLATE
    pairs = zip(sentences()[::20], sentences()[7::20], strict=False)
    return [
        tokenizer.apply_chat_template(
            [{"role": "user", "content": question}, {"role": "assistant", "content": answer}],
            chat_template=template,
            tokenize=False,
        )
        for question, answer in pairs
    ]
