"""Load the tokenizer that a spec names as its `base`."""

from tokspec.base.rename import rename
from tokspec.errors import InputError
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline import hf
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Base
from tokspec.pipeline.resolve import with_pre_tokenizer_defaults
from tokspec.spec.schema.root import Spec


def load_base(name: str, spec: Spec) -> Base:
    try:
        loaded, took_pre_tokenizer = load_tokenizer(name), False
    except InputError:
        if not spec.pre_tokenizer:
            raise
        # A rank file that is not a published one has only the pattern and ids that the spec gives.
        stage = with_pre_tokenizer_defaults(Pipeline.of(spec)).hf_stage("pre_tokenizer")
        pinned = {t.content: t.id for t in spec.special_tokens.tokens() if t.id is not None}
        loaded = load_tokenizer(name, pre_tokenizer=hf.as_json(stage), special_ids=pinned)
        took_pre_tokenizer = True
    return Base(loaded, rename(loaded, spec.special_tokens), took_pre_tokenizer)
