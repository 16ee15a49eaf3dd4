"""Prove a resized model before it is saved: it loads whole, and gives its old outputs.

No code of the model's own is run, so a model that transformers has no class for has no proof.
"""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import Checkpoint, load_empty_tensors
from tokspec.embeddings.forward import Forward, Outputs, find_forward
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.rows import Rows
from tokspec.errors import InputError, reported_as
from tokspec.formats.huggingface.auto_tokenizer import quiet_transformers
from tokspec.machine import available_memory
from tokspec.pipeline.hf import Json
from tokspec.pipeline.post_processor import Frame

_TEXT_TOKENS = 12
# transformers fetches kernels from the Hub by default, and a config may name one for attention.
_WITHOUT_HUB_CODE = {
    "trust_remote_code": False,
    "use_kernels": False,
    "attn_implementation": "eager",
}
_KEEP_IDS = "Keep the old ids: only add tokens, or use spare slots with special_tokens.rename."
_KEEP_SIZE = "Use spare slots of its own tokenizer, with special_tokens.rename."


def prove(
    source: Checkpoint, folder: Path, renumbering: Renumbering, architecture: Architecture
) -> str | None:
    """Refuse the model in `folder` unless it works as `source` does.

    Return the reason why it was not run, or None if it was.
    """
    if not (kind := architecture.model_class):
        return "transformers has no class for it, and a repository's own code is never run"
    weights = [folder / path.name for path in source.weights]
    # Loading may copy a tensor before it frees the file's.
    fits = 2 * sum(path.stat().st_size for path in weights) < available_memory()
    with quiet_transformers():
        old = _Loaded(source.name, kind, source.config, source.weights, fits)
        trial = _Trial(old.model, renumbering, architecture.rows) if fits else None
        faults = old.faults
        del old  # Only one model is in memory at a time.
        new = _Loaded(f"{source.name}, once resized", kind, architecture.config, weights, fits)
        if fault := min(new.faults - faults, default=None):
            raise InputError(f"{source.name}: once resized, {fault}.", _KEEP_SIZE)
        if not trial:
            return "it does not fit in the free memory"
        if not trial.forward:
            return "it needs other inputs besides text"
        trial.compare(new.model, trial.forward)
    return None


class _Loaded:
    """A model as transformers loads it. Without `has_values`, its tensors take no memory."""

    def __init__(
        self, name: str, kind: Any, config: Json, weights: list[Path], has_values: bool
    ) -> None:
        options = {"dtype": "auto", "ignore_mismatched_sizes": True, "output_loading_info": True}
        options |= _WITHOUT_HUB_CODE
        with reported_as(f"{name}: transformers cannot load it"):
            if has_values:
                self.model, report = kind.from_pretrained(weights[0].parent, **options)
            else:
                self.model, report = kind.from_pretrained(
                    None,
                    config=kind.config_class.from_dict(copy.deepcopy(config)),
                    state_dict=load_empty_tensors(weights),
                    device_map="meta",
                    **options,
                )
        for entry in sorted(report["mismatched_keys"]):
            tensor = entry if isinstance(entry, str) else entry[0]  # Version 5 adds the shapes.
            wanted = list(self.model.state_dict()[tensor].shape)
            raise InputError(
                f"{name}: its tensor {tensor} has another shape, where the config asks for "
                f"{wanted}.",
                "See whether the model loads in transformers as it is.",
            )
        self.faults = {f"it lacks the tensor {key}" for key in report["missing_keys"]}
        self.faults |= {f"its tensor {key} is unused" for key in report["unexpected_keys"]}
        for key, tensor in self.model.state_dict().items():
            if key in report["missing_keys"]:
                tensor.zero_()  # It was random, and would make the two models differ.


class _Trial:
    """The original's outputs on a few texts of tokens that keep their rows."""

    def __init__(self, original: Any, renumbering: Renumbering, rows: Rows) -> None:
        self._name, self._rows = renumbering.model, rows
        self._base, self._tokenizer = base, _ = renumbering.base, renumbering.tokenizer
        self._new_ids = {was: row for row, was in rows.kept.items() if was < base.size}
        self._frame = Frame(*([i for i in ids if i in self._new_ids] for ids in Frame.of(base)))
        texts = list(self._texts())
        self.forward = find_forward(original, texts[0], renumbering.old_size)
        self._expected: list[tuple[list[int], Outputs]] = []
        for ids in texts:
            if self.forward and (outputs := self.forward.attempt(original, ids)):
                self._expected.append((ids, outputs))

    def _texts(self) -> Iterator[list[int]]:
        """Yield a text of ordinary tokens, and one of the added ones that have no role."""
        base, new = self._base, self._tokenizer
        added = set(base.added_ids.values())
        old_roles = {base.added_ids[text] for text in base.roles.values()}
        new_roles = {new.added_ids[text] for text in new.roles.values()}
        free = [was for was, now in self._new_ids.items() if now not in new_roles]
        for ids in (set(free) - added, set(free) & added - old_roles):
            highest_first = sorted(ids, reverse=True)
            some = highest_first[:: len(ids) // _TEXT_TOKENS + 1]
            yield [*self._frame.before, *reversed(some), *self._frame.after]

    def compare(self, resized: Any, forward: Forward) -> None:
        with reported_as(f"{self._name}: once resized, it fails to run", _KEEP_IDS):
            for ids, expected in self._expected:
                outputs = forward(resized, [self._new_ids[number] for number in ids])
                for name, old in expected.items():
                    self._compare_output(name, old, outputs[name])
            if self._tokenizer.size - 1 in self._rows.made.keys() - self._new_ids.values():
                self._require_text_after_new_token(resized, forward)

    def _compare_output(self, name: str, old: torch.Tensor, new: torch.Tensor) -> None:
        width = old.shape[-1] if old.dim() else 0
        is_by_token = "logits" in name and self._rows.in_use <= width <= self._rows.old_size
        if is_by_token or old.shape[-1:] != new.shape[-1:]:
            self._require_predictable(new)
            shared = {was: now for was, now in self._new_ids.items() if was < width}
            old, new = old[..., list(shared)], new[..., list(shared.values())]
        if not _is_close(old, new):
            raise InputError(
                f"{self._name}: once resized, it gives other {name} on text of old tokens alone. "
                "Its code may depend on token ids that its config does not name.",
                _KEEP_IDS,
            )

    def _require_predictable(self, logits: torch.Tensor) -> None:
        best = logits.flatten(0, -2).amax(0)
        possible = set((best > torch.finfo(best.dtype).min).nonzero().flatten().tolist())
        new_tokens = self._rows.made.keys() - self._new_ids.values()
        if never := new_tokens - possible:
            token = self._tokenizer.vocabulary.tokens[min(never)]
            raise InputError(
                f"{self._name}: once resized, it can never predict {token}.", _KEEP_SIZE
            )

    def _require_text_after_new_token(self, resized: Any, forward: Forward) -> None:
        """Refuse a model that takes its highest id for the end of the text, as CLIP's code may."""
        ids = [self._new_ids[number] for number in self._expected[0][0]]
        before, after = len(self._frame.before), len(self._frame.after)
        body = ids[before : len(ids) - after]
        if len(body) < 3:
            return

        def outputs_that_follow_the_text(first: int) -> set[str]:
            one, other = (
                forward(resized, [*ids[:before], first, *rest, *ids[len(ids) - after :]])
                for rest in (body[1:], body[:0:-1])
            )
            return {name for name in one if not torch.equal(one[name], other[name])}

        usual = outputs_that_follow_the_text(body[0])
        if lost := usual - outputs_that_follow_the_text(self._tokenizer.size - 1):
            raise InputError(
                f"{self._name}: once resized, its {min(lost)} ignores the text after a new token.",
                _KEEP_SIZE,
            )


def _is_close(old: torch.Tensor, new: torch.Tensor) -> bool:
    """Allow for rounding, which depends on a row's place in its matrix."""
    if old.shape != new.shape:
        return False
    lowest = torch.finfo(old.dtype).min  # What a model gives a token that it rules out.
    largest = old.where(old.isfinite() & (old > lowest), 0).abs().max().item()
    tolerance = largest * max(1e-4, 2 * torch.finfo(old.dtype).eps)
    return torch.allclose(old.float(), new.float(), rtol=0, atol=tolerance, equal_nan=True)
