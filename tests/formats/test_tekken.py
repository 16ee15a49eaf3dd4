import shutil
from base64 import b64decode

from foreign import ids_of, world_texts
from serving import folder_in
from support import need, read_json

from tokspec.formats.loader import load_tokenizer


def test_mistrals_file_gives_tiktokens_ids_after_the_special_ones(tmp_path):
    package = folder_in("TOKSPEC_MISTRAL_COMMON", "a folder where pip installed mistral-common")
    file = shutil.copy(package / "mistral_common/data/tekken_240911.json", tmp_path / "tekken.json")
    content, bundle, texts = read_json(file), load_tokenizer(tmp_path), world_texts()[::5]
    ranks = {b64decode(row["token_bytes"]): row["rank"] for row in content["vocab"][:130_072]}
    source = need("tiktoken").Encoding(
        "tekken", pat_str=content["config"]["pattern"], mergeable_ranks=ranks, special_tokens={}
    )
    expected = [[1, *(rank + 1000 for rank in source.encode(text))] for text in texts]
    assert ids_of(bundle.backend, texts) == expected
    assert bundle.size == 131_072
    assert bundle.backend.encode("[INST]<SPECIAL_999></s>").ids == [1, 3, 999, 2]
