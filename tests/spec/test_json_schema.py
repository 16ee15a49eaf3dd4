import runpy

import pytest
import yaml
from support import ROOT, need, resolved

import tokspec
from tokspec.spec.inheritance import PRESETS
from tokspec.spec.writing import to_data

SPECS = [*PRESETS.values(), *sorted((ROOT / "pipelines").glob("*.yaml"))]


@pytest.fixture(scope="module")
def validator():
    return need("jsonschema").Draft202012Validator(tokspec.schema())


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_the_presets_and_examples_fit_the_schema(validator, path):
    validator.validate(yaml.safe_load(path.read_bytes()))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_resolved_spec_fits_the_schema(validator, preset):
    validator.validate(to_data(resolved(preset).written_into(tokspec.load_spec(preset))))


@pytest.mark.parametrize(
    "text",
    [
        "corpus: [a.txt, {path: b.txt, limit: 2MB}, {path: c.txt, limit: {documents: 3}}]",
        "normalizer: [{type: Sequence, normalizers: [NFC, [Lowercase]]}]",
        "special_tokens: {pad_token: [PAD], mask_token: null, additional_special_tokens: <a>}",
        "model: {superwords: true}",
        "segmenter: jieba",
        "language: tr",
    ],
)
def test_short_forms_fit_the_schema(validator, text):
    spec = {"extends": "gpt2", **yaml.safe_load(text)}
    validator.validate(spec)


@pytest.mark.parametrize(
    "text",
    [
        "normaliser: NFC",
        "normalizer: [NFX]",
        "model: {type: WordLevel, dropout: 0.1}",
        "model: {vocab_file: a.txt}",
        "model: {vocab_size: 0}",
        "special_tokens: {pad_token: {text: a}}",
    ],
)
def test_mistakes_do_not_fit_the_schema(validator, text):
    assert not validator.is_valid(yaml.safe_load(text))


def test_the_reference_page_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "spec_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "python docs/spec_reference.py"
