"""python llama_tokenize.py LIBRARY GGUF < texts.json: the ids of each text in llama.cpp."""

import json
import sys
from ctypes import CDLL, Structure, c_bool, c_char_p, c_int32, c_void_p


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

    def encode(text):
        data = text.encode()
        ids = (c_int32 * (4 * len(data) + 8))()
        return ids[: llama.llama_tokenize(vocab, data, len(data), ids, len(ids), True, True)]

    print(json.dumps([encode(text) for text in json.load(sys.stdin)]))


if __name__ == "__main__":
    main()
