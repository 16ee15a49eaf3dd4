"""The commands. An option has the name of the Python argument that it is passed on as."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import argument, option

import tokspec
from tokspec.errors import CheckError, Error, InputError, OutOfDate
from tokspec.terminal import Result, printable

_INTERRUPTED = 130
_ANY_TOKENIZER = "A tokenizer is a folder, a file, a Hub id or a tiktoken encoding's name."
_ANY_SPEC = "A spec is a YAML file's path or a preset's name."

_Decorator = Callable[[Callable[..., Any]], Any]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order of use, and not of the alphabet.

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except Error as error:
            print(error, file=sys.stderr)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:  # Click's own status, 1, is that of a failed check.
            sys.exit(_INTERRUPTED)
        finally:
            sys.stdout.flush()  # Here, Click ends quietly if the pipe's reader has gone.


@click.group(cls=_Commands, help=tokspec.__doc__.partition("\n")[0])
@click.version_option(tokspec.__version__, message="tokspec %(version)s", help="Show the version.")
@click.pass_context
def app(context: click.Context) -> None:
    if context.invoked_subcommand != "resize":  # No other multiplies matrices.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads start slowly.


def _flag(*names: str, help: str) -> _Decorator:
    return option(*names, is_flag=True, help=help)


def _repeated(*names: str, help: str, **details: Any) -> _Decorator:
    return option(*names, multiple=True, help=f"{help} May be repeated.", **details)


def _output(metavar: str, help: str, required: bool = True) -> _Decorator:
    return option("-o", "--output", type=Path, metavar=metavar, required=required, help=help)


def _sources(*names: str, help: str) -> _Decorator:
    """Make an option for paths. They are passed as sources, since a list of strings is text."""

    def as_sources(_: Any, __: Any, paths: tuple[str, ...]) -> list[dict[str, str]] | None:
        return [{"path": path} for path in paths] or None

    return _repeated(*names, metavar="PATH", callback=as_sources, help=help)


def _limit_threads(_: Any, __: Any, workers: int | None) -> int | None:
    """Size the thread pool of `tokenizers`. It is per process, so only the command does this."""
    if workers:
        os.environ["RAYON_NUM_THREADS"] = str(workers)
    return workers


_json = _flag("--json", "as_json", help="Print the result as JSON.")
_force = _flag("--force", help="Replace existing output, and keep a backup.")
_html = option("--html", metavar="FILE", help="Also write the result as an HTML page.")
_corpus = _sources("--corpus", help="Use this instead of the spec's corpus.")
_settings = _repeated(
    "--set", "settings", metavar="KEY=VALUE", help="Override a key, as in model.vocab_size=8000."
)
_workers = option(
    "--workers",
    type=click.IntRange(1, 1024),
    callback=_limit_threads,
    metavar="N",
    help="Threads to use. Default: all cores.",
)
_memory = option("--memory", metavar="SIZE", help="Stay below this much memory, as in 4GB.")
_scheduler = option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster.")


def _start_transformers(tokenizer: str) -> None:
    """Let its import run beside our own, as the command would otherwise wait for it."""
    from tokspec.formats.huggingface.child import prepare_for

    prepare_for(tokenizer)


def _print_json(value: Any, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent, ensure_ascii=False))


def _print(result: Result, as_json: bool, indent: int | None = 2) -> None:
    if as_json:
        _print_json(result.to_dict(), indent)
    else:
        print(result)


@app.command("presets")
@_json
def _presets(as_json: bool) -> None:
    """List the presets that a spec can extend."""
    _print(tokspec.presets(), as_json)


@app.command("init")
@argument("preset", required=False)
@option("--from", "from_tokenizer", metavar="TOKENIZER", help="Copy this tokenizer's pipeline.")
@_flag("--keep-vocab", help="With --from: keep its vocabulary and ids too.")
@_sources("--corpus", help="The text to train on.")
@_repeated("--language", metavar="XX", help="Apply a language's rules.")
@_output("SPEC", "Default: standard output.", required=False)
@_force
def _init(output: Path | None, **options: Any) -> None:
    """Write a commented spec to start from.

    The default preset is multilingual. `tokspec presets` lists them all.
    """
    text = tokspec.init(output=output, **options)
    print(f"Wrote {output}. Next: tokspec build {output}" if output else text.rstrip())


@app.command("build", epilog=f"{_ANY_SPEC} With several specs, each gets a folder in DIR.")
@argument("specs", nargs=-1, required=True, metavar="SPEC...")
@_output("DIR", "Default: saved_tokenizers/<spec's stem>.", required=False)
@_corpus
@_settings
@_workers
@_memory
@_scheduler
@option("--sizes", metavar="N,N", help="Build and compare these vocabulary sizes.")
@option(
    "--held-back", metavar="PATH", help="Text to compare the sizes on. Default: part of the corpus."
)
@_force
@_flag("--check", help="Write nothing. Exit with 1 if the folder is out of date.")
@_flag("--without-corpus", help="With --check: do not read the corpus.")
@_json
def _build(specs: list[str], output: Path | None, as_json: bool, **options: Any) -> None:
    """Train, check and save the tokenizer that a spec describes."""
    from tokspec.api.arguments import outputs_for

    may_lack_corpus = options["check"] or options["without_corpus"]
    builds = outputs_for(specs, output, options["settings"], options["corpus"], may_lack_corpus)
    summaries, exit_status = [], 0
    for spec, folder in builds:
        try:
            result = tokspec.build(spec, folder, progress=sys.stderr.isatty(), **options)
        except OutOfDate as failure:  # The other specs are still checked.
            result, exit_status = failure.verification, failure.exit_status
        if as_json:
            summaries.append(result.to_dict())
        else:
            print(result)
    if as_json:
        _print_json(summaries if len(specs) > 1 else summaries[0])
    sys.exit(exit_status)


@app.command("add", epilog=f"{_ANY_TOKENIZER} Quote each token: '[E1]'")
@argument("tokenizer")
@argument("tokens", nargs=-1, metavar="[TOKEN]...")
@_output("DIR", "The new folder.")
@_flag("--require", help="Add them as ordinary words, not as special tokens.")
@option("--file", metavar="FILE", help="A list of tokens, one a line.")
@_flag("--model", help="Also resize the tokenizer's model, and write it to DIR.")
@_force
@_json
def _add(as_json: bool, model: bool, **options: Any) -> None:
    """Add special tokens or words to a tokenizer. Existing ids do not change."""
    _start_transformers(options["tokenizer"])
    from tokspec.spec.schema.tokens import expand

    built = tokspec.add(model=model, **options)
    added = expand(built.spec.special_tokens.additional_special_tokens)
    ids = {token.content: built.special_token_ids[token.content] for token in added}
    if as_json:
        _print_json(built.to_dict() | {"added": ids})
        return
    also = ", and the resized model" if model else ""
    print(f"Wrote {built.path}: {built.vocab_size:,} tokens{also}")
    for token, number in ids.items():
        print(f"  {number:>7}  {printable(token)}")
    for _, text in built.learned.rows() if built.learned else ():
        print(f"  {printable(text)}")
    if untrained := built.highlights.get("untrained"):
        print(printable(untrained))
    if not model:
        print(f"To fit a model to it: tokspec resize MODEL {built.path} -o DIR")


@app.command("count", epilog=_ANY_SPEC)
@argument("spec")
@_output("FILE", "The count file, such as counts.parquet.")
@_corpus
@_settings
@_workers
@_memory
@_scheduler
@_force
@_json
def _count(as_json: bool, **options: Any) -> None:
    """Count a corpus's words once, to build from them many times."""
    _print(tokspec.count(progress=sys.stderr.isatty(), **options), as_json)


@app.command("check", epilog=_ANY_TOKENIZER)
@argument("tokenizer")
@_sources("--text", help="Also check on this corpus.")
@_repeated(
    "--runtime",
    metavar="NAME",
    help="Check that it gives the same ids in llama.cpp, sentencepiece, tiktoken, "
    "transformers.js or tokenizers-1.",
)
@_json
def _check(as_json: bool, **options: Any) -> None:
    """Find faults in any tokenizer. The exit status is 1 if there is an error."""
    _start_transformers(options["tokenizer"])
    report = tokspec.check(**options)
    _print(report, as_json)
    if not report.ok:
        sys.exit(CheckError.exit_status)


@app.command("inspect", epilog=_ANY_TOKENIZER)
@argument("tokenizer")
@_sources("--corpus", help="Count each token's uses in this text.")
@option("--split", metavar="UNIT", help="What one document is: file, paragraph or line.")
@option("--spec", metavar="SPEC", help="Use this spec's corpus, with its shares.")
@_repeated("--token", "tokens", metavar="TEXT", help="Show the details of this token.")
@_repeated("--id", "ids", type=int, metavar="N", help="Show the details of this id.")
@option("--tsv", metavar="FILE", help="Also write a table of all tokens. Use - to print only that.")
@_html
@_force
@_json
def _inspect(ids: tuple[int, ...], as_json: bool, **options: Any) -> None:
    """Show what a vocabulary contains, and how a corpus uses it."""
    if prints_tsv := options["tsv"] == "-":
        if as_json:
            raise InputError("--json and --tsv - both print to standard output. Choose one.")
        del options["tsv"]
    options["tokens"] += ids
    inspection = tokspec.inspect(progress=sys.stderr.isatty(), **options)
    if prints_tsv:
        print(inspection.to_tsv(), end="")
    else:
        _print(inspection, as_json)


@app.command("diff", epilog=f"OLD is the model's current tokenizer. {_ANY_TOKENIZER}")
@argument("old")
@argument("new")
@_json
def _diff(old: str, new: str, as_json: bool) -> None:
    """Check whether a model can switch to a new tokenizer. If not, the exit status is 1."""
    difference = tokspec.diff(old, new)
    _print(difference, as_json)
    if difference.verdict == "incompatible":
        sys.exit(CheckError.exit_status)


@app.command("explain", epilog=f"{_ANY_TOKENIZER} A text has at most 5,000 characters.")
@argument("tokenizer")
@argument("texts", nargs=-1, metavar="[TEXT]")
@option("--pair", metavar="TEXT", help="A second text.")
@_repeated("--ids", metavar="IDS", help='Decode ids instead, as in "101 2292 102".')
@_html
@_force
@_json
def _explain(texts: tuple[str, ...], ids: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Trace a text through each stage, or decode ids."""
    if len(texts) > 1:
        example = '--ids "101 2292 102"' if ids else '"The cat sat."'
        raise InputError(
            f"explain got {len(texts)} texts, and takes one at most.",
            f"Put quotes around all that belongs together, as in {example}",
        )
    text, pasted = texts[0] if texts else None, " ".join(ids) if ids else None
    # Every step lists the whole text, so a line for each piece would be mostly indentation.
    _print(tokspec.explain(text=text, ids=pasted, **options), as_json, indent=None)


@app.command("compare", epilog=_ANY_TOKENIZER)
@argument("tokenizers", nargs=-1, required=True, metavar="TOKENIZER...")
@option("--parallel", metavar="DIR", help="Line-aligned files, each named by its language.")
@_sources("--text", help="Compare on this corpus.")
@_repeated("--string", "strings", metavar="TEXT", help="Show this text's tokens.")
@option(
    "--reference",
    metavar="LANGUAGE",
    help="The language that others are compared with. Default: English.",
)
@option("--context", type=int, metavar="N", help="Show how much text fits in N tokens.")
@option(
    "--price", type=float, metavar="P", help="Show the cost at a price of P per million tokens."
)
@_html
@_force
@_json
@_flag("--csv", "as_csv", help="Print the rows as CSV.")
def _compare(
    tokenizers: list[str], strings: list[str], as_json: bool, as_csv: bool, **options: Any
) -> None:
    """Compare token counts across languages or on your own text."""
    if as_json and as_csv:
        raise InputError("--json and --csv both print to standard output. Choose one.")
    comparison = tokspec.compare(
        *tokenizers, string=strings or None, progress=sys.stderr.isatty(), **options
    )
    if as_csv:
        print(comparison.to_csv(), end="")
        for remark in comparison.remarks:
            print(f"note: {remark}", file=sys.stderr)
    else:
        _print(comparison, as_json)


@app.command("lab", epilog=f"{_ANY_TOKENIZER} Without one, the lab shows a small example.")
@argument("tokenizers", nargs=-1, metavar="[TOKENIZER]...")
@option("--port", default=0, metavar="N", help="Default: any free port.")
def _lab(tokenizers: list[str], port: int) -> None:
    """Tokenize text live in a browser."""
    tokspec.lab(*tokenizers, port=port)


@app.command("export", epilog=_ANY_TOKENIZER)
@argument("tokenizer")
@option(
    "--to",
    required=True,
    metavar="FORMAT",
    help="transformers, gguf, sentencepiece, tiktoken, vocab.txt or vocab-merges.",
)
@_output("PATH", "A file. For transformers and vocab-merges, a folder.")
@option("--llama-cpp", metavar="DIR", help="For gguf: also convert the model, with this llama.cpp.")
@option("--outtype", metavar="TYPE", help="The model's weights: f32, f16, bf16 or q8_0.")
@_force
@_json
def _export(as_json: bool, **options: Any) -> None:
    """Convert a tokenizer to another tool's format."""
    _print(tokspec.export(**options), as_json)


@app.command("resize", epilog=f"A model is a folder or a Hub id. {_ANY_TOKENIZER}")
@argument("model")
@argument("tokenizer")
@_output("DIR", "A new folder.")
@_sources("--corpus", help="Train the new rows on this text.")
@option("--steps", type=int, metavar="N", help="Training steps. Default: up to 600.")
@option("--device", metavar="D", help="Such as cpu or cuda:1. Default: a GPU, if there is one.")
@option("--seed", type=int, metavar="N", help="The seed for sampling batches. Default: 0.")
@_force
@_json
def _resize(as_json: bool, **options: Any) -> None:
    """Fit a copy of a model to a new tokenizer.

    With --corpus, the new embedding rows are also trained.
    """
    _print(tokspec.resize(progress=sys.stderr.isatty(), **options), as_json)


@app.command("schema")
def _schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    _print_json(tokspec.schema())
