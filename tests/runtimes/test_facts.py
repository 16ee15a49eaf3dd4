"""What the data files say of a runtime's patterns and components holds in the real one."""

import subprocess

import pytest
from foreign import GENERIC, save
from serving import folder_in
from support import need
from tokenizers import Regex, Tokenizer, decoders, models
from tokenizers import pre_tokenizers as steps

import tokspec
from tokspec import bytelevel
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline.hf import words_function
from tokspec.runtimes.assess import assess

TEXT = "Müller किताब می\u200cروم x² ٣٤ Ab 1234567 a\nb c\r\n d,, e"
PATTERNS = [
    *(r"[[:alpha:]]+", r"[[:digit:]]+", r"\w+", r"\p{Word}+", r"(?m:.){2}", r"(?i)ab", r"\b.."),
    *(r"^..", r"..$", r"\p{N}{1,3}+", r"\p{^L}+", r"\X", r"\p{Punct}+", r"\p{L}++", r"[^\s$]+"),
]
IN_TOKENIZERS_1 = """
import sys, tokenizers
for folder in sys.argv[2:]:
    try:
        tokenizer = tokenizers.Tokenizer.from_file(folder + "/tokenizer.json").compile()
        print(*tokenizer.encode(sys.argv[1]).ids)
    except Exception:
        print("refused")
"""
IN_JAVASCRIPT = """
import { AutoTokenizer, env } from "@huggingface/transformers";
env.allowRemoteModels = false;
const [text, ...folders] = process.argv.slice(1);
for (const folder of folders) {
  const encode = async () => (await AutoTokenizer.from_pretrained(folder)).encode(text).join(" ");
  console.log(await encode().catch(() => "refused"));
}
"""


def showing_its_words(step, folder):
    """A tokenizer that has one token for each word of the text."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = steps.Sequence([step, steps.ByteLevel(False, use_regex=False)])
    tokens = dict.fromkeys([*bytelevel.ALPHABET, *words_function(tokenizer)(TEXT), ",,"])
    tokenizer.model = models.BPE({t: i for i, t in enumerate(tokens)}, [], ignore_merges=True)
    tokenizer.decoder = decoders.ByteLevel()
    return load_tokenizer(save(folder, tokenizer, GENERIC))


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    splits = [steps.Split(Regex(rf"{pattern}|[\s\S]"), "isolated") for pattern in PATTERNS]
    behaviors = ("merged_with_previous", "merged_with_next", "contiguous")
    others = [steps.Split(",", behavior) for behavior in behaviors]
    others += [
        steps.Punctuation(),
        steps.CharDelimiterSplit(" "),
        steps.Digits(),
        steps.Whitespace(),
    ]
    return [showing_its_words(step, tmp_path_factory.mktemp("facts")) for step in splits + others]


def assert_verdicts_hold(runtime, bundles, command, cwd=None):
    folders = [bundle.folder for bundle in bundles]
    done = subprocess.run([*command, TEXT, *folders], cwd=cwd, capture_output=True, check=True)
    ours = [" ".join(map(str, bundle.backend.encode(TEXT).ids)) for bundle in bundles]
    agree = [a == b for a, b in zip(done.stdout.decode().splitlines(), ours, strict=True)]
    assert [assess(bundle, runtime).can_serve for bundle in bundles] == agree


def test_the_verdicts_on_tokenizers_1_hold(bundles):
    python = folder_in("TOKSPEC_TOKENIZERS_1", "a Python that has tokenizers 1.x")
    assert_verdicts_hold("tokenizers-1", bundles, [python, "-c", IN_TOKENIZERS_1])
    assert "tokenizers 1.0 reads the [:alpha:]" in str(tokspec.check(bundles[0].folder))


def test_the_verdicts_on_transformers_js_hold(bundles):
    project = folder_in("TOKSPEC_TRANSFORMERS_JS", "a folder where npm installed transformers.js")
    command = ["node", "--input-type=module", "-e", IN_JAVASCRIPT]
    assert_verdicts_hold("transformers.js", bundles, command, cwd=project)


def test_tiktoken_takes_exactly_the_patterns_that_it_reads_alike(bundles, tmp_path):
    tiktoken = need("tiktoken", "0.12")
    for pattern, bundle in zip(PATTERNS, bundles, strict=False):
        ranks = {bytelevel.to_bytes(token): number for token, number in bundle.model.ids.items()}
        settings = {"pat_str": rf"{pattern}|[\s\S]", "mergeable_ranks": ranks, "special_tokens": {}}
        try:
            ids = tiktoken.Encoding("facts", **settings).encode(TEXT)
        except ValueError:
            ids = None
        if ids == bundle.backend.encode(TEXT).ids:
            assert assess(bundle, "tiktoken").can_serve
        else:
            with pytest.raises(tokspec.InputError, match="means something else"):
                tokspec.export(bundle.folder, "tiktoken", tmp_path / "refused")
