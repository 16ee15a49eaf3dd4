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
