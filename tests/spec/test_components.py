"""The spec has every component of `tokenizers`, with every argument."""

import inspect
import re

import pytest
from support import resolved
from tokenizers import decoders, normalizers, pre_tokenizers, processors

import tokspec
from tokspec.pipeline import hf

STAGES = {
    "normalizer": (normalizers, normalizers.Normalizer),
    "pre_tokenizer": (pre_tokenizers, pre_tokenizers.PreTokenizer),
    "post_processor": (processors, processors.PostProcessor),
    "decoder": (decoders, decoders.Decoder),
}
# Ids are looked up, and cls_token is taken as another name for cls.
NOT_KEYS = {"self", "int", "special_tokens", "cls_token"}


def keys_by_type(stage):
    schema = tokspec.schema()
    forms = schema["properties"][stage]["anyOf"]
    sections = [schema["$defs"][form["$ref"].split("/")[-1]] for form in forms if "$ref" in form]
    for keys in (section["properties"] for section in sections):
        tag = keys["type"]["anyOf"][0]
        yield from ((name, set(keys)) for name in tag.get("enum") or [tag["const"]])


@pytest.mark.parametrize("stage", STAGES)
def test_every_stock_component_and_argument_can_be_written(stage):
    module, base = STAGES[stage]
    classes = {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, base) and value is not base
    }
    del classes["Sequence"]
    ours = dict(keys_by_type(stage))
    assert set(ours) == set(classes)
    for name, stock_class in classes.items():
        arguments = re.findall(r"(?:^\(|, )([a-z_]+)", stock_class.__text_signature__ or "")
        assert set(arguments) - NOT_KEYS <= ours[name], name


def test_a_stated_argument_reaches_the_stock_component():
    step = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": False, "use_regex": True}
    spec = resolved({"model": "BPE", "pre_tokenizer": [{"type": "Split", "pattern": "."}, step]})
    assert hf.as_json(spec.hf_stage("pre_tokenizer"))["pretokenizers"] == [
        {"type": "Split", "pattern": {"String": "."}, "behavior": "Isolated", "invert": False},
        step,
    ]


def test_byte_level_after_a_split_neither_cuts_again_nor_adds_a_space():
    step = resolved("llama3").pre_tokenizer[1]
    assert (step.use_regex, step.add_prefix_space) == (False, False)
