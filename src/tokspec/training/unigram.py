"""Unigram, trained by SentencePiece on our word counts."""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tokspec import bytelevel
from tokspec.counting.pieces import WordCounts
from tokspec.errors import Error
from tokspec.progress import Progress
from tokspec.spec.models import Unigram
from tokspec.training.alphabet import Alphabet
from tokspec.vocabulary import Vocabulary

_DEFAULT_PIECE_LENGTH = 16
_LONGEST_PIECE = 512
_LONGEST_WORD = 1024
# The result depends on the number of threads, so it is the same on every machine.
_THREADS = 8
# SentencePiece gives these a meaning of their own.
_RESERVED = "\0\t\n\r ▁▅<"

# In a process of its own, so that Ctrl-C can stop it and its failures cannot abort ours.
_TRAIN = "import json,sys,sentencepiece as s; s.SentencePieceTrainer.train(**json.load(sys.stdin))"


def train_unigram(
    counts: WordCounts,
    alphabet: Alphabet,
    model: Unigram,
    taken: set[str],
    room: int,
    progress: Progress,
) -> Vocabulary:
    spare = (chr(code) for code in range(0xF0000, 0x10FFFE) if chr(code) not in alphabet.counts)
    disguise = {ord(c): next(spare) for c in _RESERVED if c in alphabet.counts}
    reveal = {ord(stand_in): chr(code) for code, stand_in in disguise.items()}
    runs = _runs(counts, alphabet, disguise)

    longest = min(model.max_token_length or _DEFAULT_PIECE_LENGTH, _LONGEST_PIECE)
    size = room + len(taken.intersection(alphabet.tokens))
    scores: dict[str, float] = {}
    if size > len(alphabet.tokens) and longest > 1 and any(len(run) > 1 for run in runs):
        with progress.stage("Training Unigram"):
            learned = _run_sentencepiece(runs, size, longest)
        scores = {piece.translate(reveal): score for piece, score in learned.items()}

    total = sum(alphabet.counts.values()) + 1
    lowest = min(scores.values(), default=math.inf)
    for character, count in alphabet.counts.items():
        scores.setdefault(character, round(min(lowest, math.log((count + 0.5) / total)), 6))
    ranked = sorted(scores.keys() - taken, key=lambda piece: (-scores[piece], piece))
    longer = [piece for piece in ranked if len(piece) > 1]
    surplus = set(longer[len(longer) - max(0, len(ranked) - room) :])
    tokens = [piece for piece in ranked if piece not in surplus]
    return Vocabulary(tokens, scores=[scores[token] for token in tokens])


def _runs(counts: WordCounts, alphabet: Alphabet, disguise: dict[int, str]) -> Counter[str]:
    """The words, cut at characters outside the alphabet and where they are very long."""
    run = re.compile(f"[{re.escape(''.join(alphabet.tokens))}]{{1,{_LONGEST_WORD}}}")
    decode = bytelevel.spell if counts.byte_level else bytes.decode
    runs = Counter[str]()
    for word, count in counts.to_dict().items():
        for part in run.findall(decode(word)):
            runs[part.translate(disguise)] += count
    return runs


def _run_sentencepiece(runs: Counter[str], size: int, longest: int) -> dict[str, float]:
    import sentencepiece

    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "counts.tsv")
        table.write_bytes("".join(f"{run}\t{runs[run]}\n" for run in sorted(runs)).encode())
        options = {
            "input": table.name,
            "input_format": "tsv",
            "model_prefix": "unigram",
            "vocab_size": size + 1,  # It insists on an unknown piece of its own.
            "hard_vocab_limit": False,
            "bos_id": -1,
            "eos_id": -1,
            "character_coverage": 1.0,
            "max_sentencepiece_length": longest,
            "max_sentence_length": 4 * _LONGEST_WORD + 1,
            "normalization_rule_name": "identity",
            "add_dummy_prefix": False,
            "remove_extra_whitespaces": False,
            "split_by_unicode_script": False,
            "split_by_number": False,
            "split_by_whitespace": False,
            "num_threads": _THREADS,
            "minloglevel": 2,
        }
        command = [sys.executable, "-c", _TRAIN]
        done = subprocess.run(
            command, input=json.dumps(options).encode(), cwd=folder, capture_output=True
        )
        if done.returncode:
            why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Error(f"SentencePiece could not train the Unigram model: {why}")
        proto = Path(folder, "unigram.model").read_bytes()
    trained = sentencepiece.SentencePieceProcessor(model_proto=proto)
    return {trained.id_to_piece(i): round(trained.get_score(i), 6) for i in range(1, len(trained))}
