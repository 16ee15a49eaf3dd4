"""An explanation as a terminal shows it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from tokspec.analysis.explain.changes import Stretch, changes_in
from tokspec.analysis.explain.trace import Move
from tokspec.analysis.tokens import Piece
from tokspec.terminal import WIDTH, clip, table, visible

if TYPE_CHECKING:
    from tokspec.analysis.explain.explanation import Explanation, Passage

_LABEL = 12
_WORK = {
    "BPE": "Merges, in learned order. Rules that change nothing are skipped.",
    "WordPiece": "Longest matches, from the left of each word.",
    "Unigram": "The pieces with the best total score.",
    "WordLevel": "Each word, looked up whole.",
}


def describe(explanation: "Explanation") -> str:
    lines = _field("tokenizer", [f"{visible(explanation.tokenizer, ' ')} ({explanation.model})"])
    for label, passage in zip(("text", "pair"), explanation.passages, strict=False):
        lines += ["", *_before_the_model(label, passage)]
    lines += ["", *_work(explanation), "", *_tokens(explanation), ""]
    for passage in explanation.passages:
        lines += _field("decoded", _prose(passage.decoded))
        lines += _field("lost", _changes(passage.round_trip) or ["nothing"])
    return "\n".join(lines)


def _before_the_model(label: str, passage: "Passage") -> list[str]:
    changes = _changes(passage.normalizing)
    lines = _field(label, _prose(passage.text))
    lines += _field("normalized", _prose(passage.normalized) if changes else ["(unchanged)"])
    lines += _field("changes", changes) if changes else []
    return lines + _field("words", map(visible, passage.words))


def _work(explanation: "Explanation") -> list[str]:
    work, is_bpe = explanation.work, explanation.model == "BPE"
    if not work.moves:
        return ["No merge applies." if is_bpe else "The model gets no words."]
    headings = {"BPE": ["rule", "count"], "Unigram": ["score"]}.get(explanation.model, [])
    rows = [["step", *headings, "merge" if is_bpe else "piece"]]
    rows.append(["0", *("" for _ in headings), ""])
    for number, move in enumerate(work.moves, 1):
        figures = {
            "rule": f"{move.rule:,}" if move.rule else "whole",
            "count": f"{move.count:,}" if move.count else "-",
            "score": "-" if move.score is None else f"{move.score:.2f}",
        }
        rows.append([str(number), *map(figures.__getitem__, headings), _action(move)])
    heads = table(rows, ">" * (len(headings) + 1) + "<")
    width = max(map(cell_len, heads)) + 2
    states = zip(work.moves, work.states(), strict=True)
    tails = ["pieces", _window(work.start, 0, WIDTH - width)]
    tails += [_window(pieces, move.edits[0].at, WIDTH - width) for move, pieces in states]
    lines = (h + " " * (width - cell_len(h)) + t for h, t in zip(heads, tails, strict=True))
    return [_WORK[explanation.model], *lines]


def _action(move: Move) -> str:
    parts = (move.left, move.right) if move.rule else (move.left,)
    places = f" ×{len(move.edits)}" if len(move.edits) > 1 else ""
    return " + ".join(clip(visible(part), 12 if move.rule else 24) for part in parts) + places


def _window(pieces: Sequence[Piece], at: int, width: int) -> str:
    """As many pieces around one of them as fit."""
    first, last, text = at, at + 1, clip(visible(pieces[at].text), width - 4)
    while first > 0 or last < len(pieces):
        goes_left = last == len(pieces) or (first > 0 and at - first < last - at)
        piece = visible(pieces[first - 1 if goes_left else last].text)
        wider = f"{piece} {text}" if goes_left else f"{text} {piece}"
        if cell_len(wider) > width - 4:
            break
        text, first, last = wider, first - goes_left, last + (not goes_left)
    return "… " * (first > 0) + text + " …" * (last < len(pieces))


def _tokens(explanation: "Explanation") -> list[str]:
    rows = [["id", "type", "mask", "token", "text", ""]]
    for token, mask in zip(explanation.tokens, explanation.special_tokens_mask, strict=True):
        notes = {
            "added": mask,
            "unknown": token.unknown,
            "special": token.special,
            "part of a character": token.partial,
        }
        texts = (clip(visible(text), 19) for text in (token.token, token.text))
        note = next((note for note, holds in notes.items() if holds), "")
        rows.append([str(token.id), str(token.type_id), str(mask), *texts, note])
    added = sum(explanation.special_tokens_mask)
    heading = f"{len(explanation.tokens):,} token(s)"
    heading += f", {added} of them added by the post-processor." if added else "."
    return [heading, *table(rows, ">>><<<")]


def _prose(text: str) -> list[str]:
    return visible(text, " ").split(" ")


def _changes(stretches: Sequence[Stretch]) -> list[str]:
    changes = dict.fromkeys(changes_in(stretches))
    return [f'"{visible(before)}"→"{visible(after)}"' for before, after in changes]


def _field(label: str, items: Iterable[str]) -> list[str]:
    lines = enumerate(_wrap(items, WIDTH - _LABEL))
    return [f"{'' if number else label:{_LABEL}}{line}".rstrip() for number, line in lines]


def _wrap(items: Iterable[str], width: int) -> Iterator[str]:
    line: list[str] = []
    for item in items:
        if line and cell_len(" ".join([*line, item])) > width:
            yield " ".join(line)
            line = []
        line.append(item)
    yield " ".join(line)
