"""Say which tokenizer needs the fewest tokens for a text, and by how much."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokspec.analysis.compare.figures import ComparisonRow, columns_of, in_full
from tokspec.terminal import amount_of


@dataclass(frozen=True)
class RankEntry:
    tokenizer: str
    tokens: int
    is_lossy: bool
    is_best: bool
    badge: str  # What the headline says of it, in short. Empty unless it is best among rivals.
    excess: str  # Over the fewest tokens, as in "+54%". Empty for the best and for the lossy.
    cost: str | None


@dataclass(frozen=True)
class Ranking:
    entries: list[RankEntry]  # By tokens, with those that lose text last.
    saving: str  # What the best saves against the next that keeps the text.
    headline: str


def rank_language(rows: Sequence[ComparisonRow], language: str, name: str) -> Ranking:
    return _rank([row for row in rows if row.language == language], f"For {name}")


def rank_overall(rows: Sequence[ComparisonRow], names: dict[str, str]) -> Ranking:
    if len(names) == 1:
        return rank_language(rows, *next(iter(names.items())))
    noun = "languages" if all(row.premium is not None for row in rows) else "texts"
    return _rank(rows, f"Over all {len(names)} {noun}")


def _rank(rows: Sequence[ComparisonRow], subject: str) -> Ranking:
    tokens = dict.fromkeys((row.tokenizer for row in rows), 0)
    for row in rows:
        tokens[row.tokenizer] += row.tokens
    lossy = {row.tokenizer for row in rows if row.lossy}
    order = sorted(tokens, key=lambda name: (name in lossy, tokens[name]))
    fewest, cost_column = tokens[order[0]], columns_of(rows).get("cost")
    kept = [tokens[name] for name in order if name not in lossy]
    badge = _badge(kept, [tokens[name] for name in lossy])
    entries = []
    for name in order:
        is_best = name not in lossy and tokens[name] == fewest
        excess = "" if is_best or name in lossy else f"+{_percent(tokens[name] - fewest, fewest)}"
        cost = sum(row.cost or 0 for row in rows if row.tokenizer == name)
        shown_cost = format(cost, cost_column.style) if cost_column else None
        entries.append(
            RankEntry(
                tokenizer=name,
                tokens=tokens[name],
                is_lossy=name in lossy,
                is_best=is_best,
                badge=badge if is_best else "",
                excess=excess,
                cost=shown_cost,
            )
        )
    others = [entry for entry in entries if entry.excess]
    savings = {entry.tokenizer: _percent(entry.tokens - fewest, entry.tokens) for entry in others}
    headline = f"{subject}, {_verdict(entries, savings)}."
    return Ranking(entries, next(iter(savings.values()), ""), headline)


def _badge(kept: list[int], lossy: list[int]) -> str:
    """Word the best one's badge, from the counts of those that keep and that lose text."""
    if len(set(kept)) > 1:
        return "fewest" if min(kept) == min(kept + lossy) else "fewest without loss"
    if lossy:
        return "keeps the text"
    return "tied" if len(kept) > 1 else ""


def _verdict(entries: list[RankEntry], savings: dict[str, str]) -> str:
    best = [entry.tokenizer for entry in entries if entry.is_best]
    if len(entries) == 1:
        loses = "" if best else ", and loses text"
        return f"{entries[0].tokenizer} needs {amount_of(entries[0].tokens, 'token')}{loses}"
    if not best:
        return "every tokenizer loses text, so none is ranked"
    has_lossy = any(entry.is_lossy for entry in entries)
    names, is_one = " and ".join(best), len(best) == 1
    if not savings:
        if is_one:
            return f"only {names} keeps the text"
        same = "need the same number of tokens"
        return f"only {names} keep the text, and they {same}" if has_lossy else f"{names} {same}"
    verdict = f"{names} {'needs' if is_one else 'need'} the fewest tokens"
    if has_lossy:
        verdict += " of those that keep the text"
    nearest, *further = (f"{saving} fewer than {name}" for name, saving in savings.items())
    return f"{verdict}: {' and '.join([nearest, *further[-1:]])}"


def _percent(part: int, whole: int) -> str:
    """Write a share with enough decimals to show that it is not zero.

    >>> _percent(1, 2), _percent(1, 40), _percent(1, 25_000)
    ('50%', '2.5%', '0.004%')
    """
    share = part / max(whole, 1)
    if share < 0.001:
        return in_full(float(f"{100 * share:.1g}")) + "%"
    return f"{share:.1%}" if share < 0.1 else f"{share:,.0%}"
