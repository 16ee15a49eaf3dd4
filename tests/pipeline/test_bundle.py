import json

import pytest
from foreign import as_dict, stock
from tokenizers import AddedToken, Tokenizer

from tokspec.pipeline.bundle import Bundle


@pytest.mark.folder
@pytest.mark.parametrize("added", [[], [AddedToken("the", single_word=True)], ["not in the vocab"]])
@pytest.mark.parametrize("options", [{}, {"unk_token": "<s>", "fuse_unk": True, "dropout": 0.5}])
def test_a_bundle_holds_what_the_stock_library_reads_from_its_json(added, options):
    tokenizer = stock("gpt2")
    tokenizer.add_tokens(added)
    content = as_dict(tokenizer)
    content["model"] |= options
    bundle, wanted = Bundle(content, {}, {}), as_dict(Tokenizer.from_str(json.dumps(content)))
    assert json.loads(bundle.files()["tokenizer.json"]) == wanted
    assert as_dict(bundle.backend) == wanted | {"model": wanted["model"] | {"dropout": None}}


def test_the_bytes_of_a_texts_ids_join_to_that_text():
    tokenizer = stock("gpt2")
    tokenizer.add_tokens(["né"])
    bundle, text = Bundle(as_dict(tokenizer)), "the ferry, né 猫\n"
    assert b"".join(bundle.bytes_by_id[i] for i in tokenizer.encode(text).ids) == text.encode()


def test_a_renamed_bundle_keeps_its_backend_and_leaves_the_original():
    bundle = Bundle(as_dict(stock("gpt2")), name="old")
    backend = bundle.backend
    renamed = bundle.copy_with(name="new")
    assert (bundle.name, renamed.name) == ("old", "new")
    assert renamed.backend is backend
