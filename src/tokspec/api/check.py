"""`tokspec check`: the build's checks and more, on anyone's tokenizer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tokspec.checks import agreement, rebuilt_pipeline, versions
from tokspec.checks.coverage import check_coverage
from tokspec.checks.findings import Finding
from tokspec.checks.ids import check_ids
from tokspec.checks.suite import check_bundle
from tokspec.checks.unreachable import check_reach
from tokspec.corpus.blocks import unpack
from tokspec.corpus.corpus import Corpus
from tokspec.formats.loader import Found, TokenizerLike, find_tokenizer
from tokspec.formats.portable import IdClash, to_portable
from tokspec.formats.tokenizer_files import damage_in
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources
from tokspec.terminal import printable

_SAMPLE_BYTES = 1_000_000


@dataclass(frozen=True)
class Report:
    """What `check` found, errors first. Printing it shows them."""

    name: str
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """Whether there is no error. There may be warnings."""
        return all(finding.severity != "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "tokenizer": self.name,
            "ok": self.ok,
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def __str__(self) -> str:
        blocks = [
            "\n  ".join(map(printable, f"{finding.severity} {finding}".split("\n")))
            for finding in self.findings
        ]
        severities = [finding.severity for finding in self.findings]
        counts = ((severities.count(kind), kind) for kind in ("error", "warning"))
        totals = ", ".join(f"{n or 'no'} {kind}{'s' * (n != 1)}" for n, kind in counts)
        return "\n\n".join([*blocks, f"{printable(self.name)}: {totals}."])


def check(
    tokenizer: TokenizerLike,
    text: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
) -> Report:
    """Find the faults of a tokenizer, as its files are.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        text: Files of your own text to try it on, in any format that a corpus may have.
    """
    found = find_tokenizer(tokenizer)
    texts = _sample([text] if isinstance(text, str | os.PathLike) else list(text))
    with damage_in(found.saved.file):
        findings = dict.fromkeys(_findings(found, texts))
    return Report(found.name, sorted(findings, key=lambda finding: finding.severity))


def _findings(found: Found, texts: Sequence[str]) -> Iterator[Finding]:
    saved = found.saved
    yield from versions.check_config(saved)
    yield from versions.check_tokenizer_json(saved)
    try:
        bundle = to_portable(saved)
    except IdClash:
        bundle = None
    if saved.is_whole or bundle is None:
        stated = saved.stated_bundle()
        yield from check_ids(stated)
        yield from agreement.check_listed_tokens(saved, stated)
    if bundle is None:
        return
    yield from agreement.check_files(saved, bundle)
    yield from agreement.check_model(saved, bundle)
    yield from _behaviour(found, bundle, texts)


def _behaviour(found: Found, bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    findings = check_bundle(bundle, texts)
    yield from findings
    if all(finding.check != "encoding" for finding in findings):
        yield from rebuilt_pipeline.check_class(found.saved, bundle)
        yield from check_coverage(bundle, texts)
        yield from check_reach(bundle)


def _sample(paths: list[str | os.PathLike[str]]) -> list[str]:
    limited = load_sources(({"path": path, "limit": _SAMPLE_BYTES} for path in paths), "--text")
    blocks = Corpus(limited, default_split="line").blocks(Progress())
    return [document.decode() for document in unpack(block.data for block in blocks)]
