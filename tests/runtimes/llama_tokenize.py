"""Ask llama.cpp about a vocabulary, in a process of its own, as a bad file aborts it.

python llama_tokenize.py LIBRARY GGUF ids|decoded|pair|ends < texts.json
"""

import json
import sys
from ctypes import CDLL, Structure, c_bool, c_char_p, c_int32, c_void_p, create_string_buffer


class Parameters(Structure):
    """`llama_model_params` of llama.h, in the build that .ci/run installs."""

    _fields_ = (
        ("devices", c_void_p * 2),
        ("layers", c_int32 * 3),
        ("callbacks", c_void_p * 4),
        ("vocab_only", c_bool),
        ("flags", c_bool * 7),
    )


def main():
    llama = CDLL(sys.argv[1])
    llama.llama_model_default_params.restype = Parameters
    llama.llama_model_load_from_file.argtypes = (c_char_p, Parameters)
    llama.llama_model_load_from_file.restype = llama.llama_model_get_vocab.restype = c_void_p
    parameters = llama.llama_model_default_params()
    parameters.vocab_only = True
    model = llama.llama_model_load_from_file(sys.argv[2].encode(), parameters)
    assert model
    vocab = c_void_p(llama.llama_model_get_vocab(c_void_p(model)))

    def encode(text, add_special=True):
        data = text.encode()
        ids = (c_int32 * (4 * len(data) + 8))()
        return ids[: llama.llama_tokenize(vocab, data, len(data), ids, len(ids), add_special, True)]

    def round_trip(text):
        ids, out = encode(text, False), create_string_buffer(8 * len(text) + 8)
        array = (c_int32 * len(ids))(*ids)
        size = llama.llama_detokenize(vocab, array, len(ids), out, len(out), False, True)
        return out.raw[:size].decode()

    def added(role):
        is_added = getattr(llama, f"llama_vocab_get_add_{role}")(vocab) & 0xFF
        return [getattr(llama, f"llama_vocab_{role}")(vocab)] if is_added else []

    def pair(query, document):
        """As llama-server joins them for a reranker."""
        first, second = ([*encode(text, False), *added("eos")] for text in (query, document))
        return [*added("bos"), *first, *added("sep"), *second]

    def ends():
        numbers = range(llama.llama_vocab_n_tokens(vocab))
        return [number for number in numbers if llama.llama_vocab_is_eog(vocab, number) & 0xFF]

    texts = json.load(sys.stdin)
    answers = {
        "ids": lambda: list(map(encode, texts)),
        "decoded": lambda: list(map(round_trip, texts)),
        "pair": lambda: pair(*texts),
        "ends": ends,
    }
    print(json.dumps(answers[sys.argv[3]]()))


if __name__ == "__main__":
    main()
