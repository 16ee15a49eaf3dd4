"""The manual's `bash` and `python` blocks run, in order, and its `yaml` blocks load."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, unavailable

import tokspec

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page):
    return re.findall(r"(?ms)^```(bash|python|yaml)\n(.*?)^```$", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.name)
def test_the_examples_on_a_page_work(page, tmp_path, monkeypatch):
    bash = shutil.which("bash") or unavailable("bash")
    for folder in ("pipelines", "saved_tokenizers"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    names = {}
    for language, code in blocks_of(page):
        if language == "bash":
            done = subprocess.run([bash, "-ec", code], capture_output=True, encoding="utf-8")
            if 'pip install ".[' in done.stderr:
                unavailable("an extra")
            assert done.returncode == 0, f"{code}\n{done.stderr}"
        elif language == "python":
            exec(code, names)
        else:
            Path("example.yaml").write_text(code, "utf-8")
            assert isinstance(tokspec.load_spec("example.yaml"), tokspec.Spec)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = [link.partition("#")[0] for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)]
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
