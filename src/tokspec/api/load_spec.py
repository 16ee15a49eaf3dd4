"""`load_spec`: read a spec without building it."""

from typing import Any

from tokspec.api.corpus_argument import sources_in
from tokspec.spec.loading import Settings, SpecLike, validated_spec
from tokspec.spec.schema.root import Spec


def load_spec(spec: SpecLike, settings: Settings = (), *, corpus: Any = None) -> Spec:
    """Read and validate a spec, with all that it extends.

    Args:
        spec: A path, a preset's name, a dict or a `Spec`.
        settings: Keys to override, as `KEY=VALUE` strings or a mapping of dotted keys.
        corpus: Replaces the spec's corpus, in any form that `build` takes.
    """
    return validated_spec(spec, settings, corpus=None if corpus is None else sources_in(corpus))
