"""The ctc preset, and any other spec with a CTC decoder."""

import pytest
from support import ROOT, contents, need, read_json

import tokspec

TRANSCRIPTS = ROOT / "pipelines" / "data" / "transcripts.txt"


@pytest.mark.folder
@pytest.mark.parametrize(
    ("keys", "blank"),
    [
        ({}, "<pad>"),
        ({"special_tokens": {"pad_token": "[PAD]", "bos_token": None}}, "[PAD]"),
    ],
)
def test_a_processor_labels_text_and_decodes_frames(build, keys, blank):
    from transformers import Wav2Vec2Processor

    built = build({"extends": "ctc", **keys}, TRANSCRIPTS)
    processor, backend = Wav2Vec2Processor.from_pretrained(built.path), built.bundle.backend
    assert len(processor.tokenizer) == built.vocab_size
    assert processor(text="all good").input_ids == backend.encode("all good").ids
    tokens = [blank, *"aal", blank, *"ll||go", blank, *"oodd", blank]
    frames = list(map(backend.token_to_id, tokens))
    assert processor.batch_decode([frames]) == ["all good"]
    assert backend.decode(frames, skip_special_tokens=False) == "all good"
    assert tokspec.check(built.path, text=TRANSCRIPTS).findings == []


@pytest.mark.parametrize("keys", [{}, {"normalizer": "NFC"}])
def test_the_vocabulary_is_the_characters_and_the_delimiter(build, keys):
    built = build({"extends": "ctc", **keys}, ["ab\r\nc\n", "b\ta"])
    assert list(read_json(built.path / "vocab.json"))[4:] == [*"abc|"]


def test_line_ends_do_not_count_as_unknown(build):
    assert build("ctc", TRANSCRIPTS).to_dict()["unknown_rate"] == 0


def test_the_stored_spec_repeats_the_folder(build):
    built = build("ctc", TRANSCRIPTS)
    assert contents(build(built.path, TRANSCRIPTS).path) == contents(built.path)


def test_a_model_learns_from_the_labels(build):
    torch, transformers = need("torch"), need("transformers")
    built = build("ctc", TRANSCRIPTS)
    processor = transformers.AutoProcessor.from_pretrained(built.path)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Wav2Vec2Config(**built.model_kwargs, **sizes, conv_dim=[8] * 7)
    audio = torch.arange(16_000.0).sin().numpy()
    batch = processor(audio=audio, text="all good", sampling_rate=16_000, return_tensors="pt")
    assert 0 < transformers.Wav2Vec2ForCTC(config)(**batch).loss < float("inf")


def test_a_checkpoints_own_feature_extractor_is_left_alone(tmp_path):
    (tmp_path / "preprocessor_config.json").write_text('{"sampling_rate": 8000}')
    tokspec.build("ctc", tmp_path, corpus=TRANSCRIPTS)
    assert read_json(tmp_path / "preprocessor_config.json") == {"sampling_rate": 8000}


def test_a_normalizer_that_the_class_would_not_run_gets_a_warning(build):
    built = build({"extends": "ctc", "normalizer": "Lowercase"}, ["All good"])
    assert "'All' into 'all'" in str(built.notes)


@pytest.mark.parametrize(
    "spec",
    [
        {"model": "Character"},
        {"extends": "character"},
        {"extends": "t5"},
        {"extends": "ctc", "model": {"type": "BPE", "pad_to_multiple_of": 64}},
        {"model": "Character", "normalizer": {"type": "Replace", "pattern": " ", "content": "|"}},
    ],
    ids=str,
)
def test_any_spec_can_have_a_ctc_decoder(build, spec):
    built = build({**spec, "decoder": "CTC"}, TRANSCRIPTS)
    backend, frames = built.bundle.backend, []
    for number in backend.encode("all good", add_special_tokens=False).ids:
        frames += [number, number, built.model_kwargs["pad_token_id"]]
    assert backend.decode(frames, skip_special_tokens=False).strip() == "all good"


def test_a_decoder_that_does_not_undo_the_pipeline_still_fails(build):
    with pytest.raises(tokspec.CheckError, match="round-trip"):
        build({"extends": "gpt2", "decoder": "CTC"}, TRANSCRIPTS)


@pytest.mark.folder
def test_another_delimiter_gives_a_plain_folder_that_decodes_frames(build):
    built = build({"extends": "ctc", "decoder": {"word_delimiter_token": "_"}}, TRANSCRIPTS)
    frames = built.tokenizer.convert_tokens_to_ids([*"aal", "<pad>", *"l__in"])
    assert built.tokenizer.decode(frames) == "all in"
    assert "needs the delimiter |" in str(built.notes)
