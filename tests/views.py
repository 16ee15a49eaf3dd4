"""Tokenizers and texts for the tests of explain, compare and the lab."""

from functools import cache

import pytest
from support import ROOT, SAMPLE, shared

import tokspec
from tokspec.formats.loader import load_tokenizer

KEDI = ROOT / "pipelines" / "kedi.yaml"
PERSIAN = "فارسی دستور زبانی نسبتاً آسان و عمدتاً منظم دارد."
MARKUP = '</script><img src=x onerror="window.ran=1"><!-- {{ 1 + 1 }} &amp;'

_BPE = {"type": "BPE", "vocab_size": 500}
_UNKNOWN = {"special_tokens": {"unk_token": "<unk>"}}
_SPECS = {
    "suffix": {"pre_tokenizer": "Whitespace", "model": _BPE | {"end_of_word_suffix": "</w>"}},
    "prefix": {"pre_tokenizer": "Whitespace", "model": _BPE | {"continuing_subword_prefix": "##"}},
    "fused": {"pre_tokenizer": "Metaspace", "model": _BPE | {"fuse_unk": True}},
}
_built = {}


def small(name, tmp_path_factory):
    """A small tokenizer, built once: `kedi`, a preset, or one of the specs above."""
    if name not in _built:
        folder = tmp_path_factory.mktemp("built") / name
        if name == "kedi":
            _built[name] = tokspec.build(KEDI, folder)
        else:
            spec = _SPECS[name] | _UNKNOWN if name in _SPECS else name
            size = {"model.vocab_size": 600}
            _built[name] = tokspec.build(spec, folder, corpus=SAMPLE, settings=size)
    return _built[name]


@pytest.fixture(scope="session")
def tokenizer(tmp_path_factory):
    return lambda name: small(name, tmp_path_factory)


def ranks(name):
    return shared(f"vocab/{name}.tiktoken")


@cache
def published(name):
    return load_tokenizer(ranks(name))
