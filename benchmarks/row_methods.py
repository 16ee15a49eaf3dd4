"""Train new rows by several methods for about the same time, and measure on held-out text.

    python benchmarks/row_methods.py

Token Distillation (Dobler et al., 2025) makes the last hidden states equal to those that the
original tokens give. That says nothing of a row as an output, so it is also tried together with
the model's own loss. All use tokspec's batches and optimizer, on SmolLM2 and Russian.
"""

import shutil
import time

import torch
from inputs import WORK, corpus
from rows import SMOL

import tokspec
from tokspec.embeddings import fitting, row_optimizer, windows
from tokspec.embeddings.language_model import LanguageModel
from tokspec.embeddings.tasks import pad_batch

own_losses = LanguageModel.losses


def distilling(pieces: dict[int, list[int]], own_weight: float, weight: float):
    def losses(self, batch, chance):
        if not torch.is_grad_enabled():  # Held-out text is always scored by the model's own loss.
            return own_losses(self, batch, chance)
        body, states = self.module.model, []
        hook = body.norm.register_forward_hook(lambda _, __, output: states.append(output))
        own, predicted = own_losses(self, batch, chance)
        split = [[pieces.get(number, [number]) for number in window] for window in batch]
        old_ids = [[number for each in window for number in each] for window in split]
        with torch.no_grad():
            body(pad_batch(old_ids, 0, self.device))
        hook.remove()
        student, teacher = states
        lengths = [list(map(len, window)) for window in split]
        lasts = pad_batch(lengths, 0, self.device).cumsum(1) - 1
        target = teacher[torch.arange(len(batch))[:, None], lasts].float()[:, 1:]
        error = (student.float()[:, 1:] - target).square().mean(2).sum(1) / target.square().mean()
        return own_weight * own + weight * error, predicted

    return losses


def main() -> None:
    from tokenizers import Tokenizer

    text, folder = corpus("ru.txt"), WORK / "row-methods"
    built = tokspec.build({"base": SMOL, "adapt": {"extend_by": 2000}}, folder, corpus=text)
    old, tokens = Tokenizer.from_pretrained(SMOL), built.bundle.vocabulary.tokens
    new_ids = range(old.get_vocab_size(), len(tokens))
    pieces = {n: [piece.id for piece in old.model.tokenize(tokens[n])] for n in new_ids}
    fitting._CHECKS, windows.WINDOWS_PER_STEP, group_keys = 1, 4, row_optimizer._group_keys
    for name, steps, losses, keys in [
        ("the model's own loss", 120, own_losses, group_keys),
        ("the same, with no shared updates", 120, own_losses, lambda row, _: [row]),
        ("Token Distillation", 75, distilling(pieces, 0, 1), group_keys),
        ("both losses", 75, distilling(pieces, 1, 5), group_keys),
    ]:
        LanguageModel.losses, row_optimizer._group_keys = losses, keys
        shutil.rmtree(folder / "model", ignore_errors=True)
        start = time.process_time()
        resized = tokspec.resize(SMOL, built, folder / "model", corpus=text, steps=steps)
        seconds = time.process_time() - start
        print(
            f"{name}, {steps} steps, {seconds:.0f} s: {resized.training.bits_per_byte}", flush=True
        )


if __name__ == "__main__":
    main()
