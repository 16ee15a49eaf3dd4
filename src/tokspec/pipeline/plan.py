"""What a build runs. A Spec is what the user wrote; a Plan leaves nothing to decide."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.decoder import as_saved
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.superwords import phrase_pipeline
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Origin


@dataclass(frozen=True)
class Train:
    """Learn a vocabulary from nothing, of the size that the pipeline's model has."""


@dataclass(frozen=True)
class FromDictionary:
    """Take the most useful words of Jieba's dictionary, or all of them if the model has no size."""


@dataclass(frozen=True)
class Keep:
    """Learn nothing: the vocabulary is the base's, or the one that the spec fixes."""

    vocabulary: Vocabulary


@dataclass(frozen=True)
class Prune:
    """Take the `removed` tokens out of the base, and keep the `size` ids that are needed most."""

    base: Bundle
    size: int | None  # None keeps all the others, and needs no corpus.
    origin: Origin
    removed: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()
    in_chats: frozenset[str] = frozenset()  # Chat templates write these. A corpus may lack them.

    @property
    def barred(self) -> frozenset[str]:
        """Return what `require` may not bring back. An added token may return as a plain one."""
        return self.removed.difference(self.base.added_ids)


@dataclass(frozen=True)
class Extend:
    """Learn `count` more tokens, after those that `start` gives."""

    start: Keep | Prune
    count: int


Method = Train | FromDictionary | Keep | Prune | Extend


class Base(NamedTuple):
    """The tokenizer that a spec starts from."""

    as_loaded: Bundle
    renamed: Bundle  # After `special_tokens.rename`.
    took_pre_tokenizer: bool  # It is a rank file, which was loaded with the spec's pre-tokenizer.


@dataclass(frozen=True)
class Plan:
    spec: Spec
    method: Method
    pipeline: Pipeline
    for_counting: Pipeline  # It may split the text at more places than the saved one does.
    base: Base | None = None
    requested: Spec = field(default_factory=Spec)  # Resolved, but not fitted to a memory limit.
    holds_out: bool = False  # Some text is held out, to compare vocabulary sizes on.
    required: Sequence[str] = ()  # The tokens of `model.require`, as the vocabulary writes them.
    saves_counts: bool = False  # Then it counts all that any model may need.

    @property
    def dedups(self) -> bool:
        return self.pipeline.model.dedups and isinstance(self.method, Train | Extend)

    @property
    def for_phrases(self) -> Pipeline:
        """Return the pipeline by which the second stage of superwords counts."""
        return phrase_pipeline(self.pipeline)

    @property
    def for_saving(self) -> Pipeline:
        pipeline = as_saved(self.for_phrases)
        return replace(pipeline, model=pipeline.model.replace(forbid=()))

    @property
    def needs_counts(self) -> bool:
        if isinstance(self.method, Prune):
            return self.method.size is not None
        return not isinstance(self.method, Keep | FromDictionary)

    @property
    def keeps_base_tokens(self) -> bool:
        return self.base is not None and not isinstance(self.method, Train)

    @property
    def start(self) -> Method:
        """Return the method that comes before any extension."""
        return self.method.start if isinstance(self.method, Extend) else self.method

    def id_map(self, tokens: list[str]) -> dict[int, int]:
        """Map old token ids to new ones."""
        if self.base is None:
            return {}
        old = self.base.renamed
        if isinstance(self.start, Keep):
            return {number: number for number in range(old.size)}
        id_of = {text: number for number, text in enumerate(tokens)}
        return {i: id_of[text] for i, text in enumerate(old.vocabulary.tokens) if text in id_of}
