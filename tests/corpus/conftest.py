import pytest

import tokspec
from tokspec.corpus.blocks import unpack
from tokspec.corpus.corpus import Corpus
from tokspec.progress import Progress


@pytest.fixture
def progress():
    return Progress()


@pytest.fixture
def blocks_of(tmp_path, monkeypatch, progress):
    """The blocks of a source, whose paths are relative to tmp_path."""
    monkeypatch.chdir(tmp_path)

    def read_blocks(**source):
        spec = tokspec.load_spec("gpt2", corpus=source)
        return list(Corpus(spec.corpus, default_split="line").blocks(progress))

    return read_blocks


@pytest.fixture
def documents_in(tmp_path, blocks_of):
    """The documents at a path. With `content`, that file is written first."""

    def read_documents(path, content=None, **options):
        if content is not None:
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        blocks = blocks_of(path=path, **options)
        return [text.decode() for text in unpack(block.data for block in blocks) if text]

    return read_documents
