import json

from support import ROOT, SAMPLE, contents, run

SMILES = ROOT / "pipelines" / "smiles.yaml"


def test_a_preset_builds_from_standard_input_into_the_default_folder(tmp_path):
    done = run("build", "word", "--corpus", "-", cwd=tmp_path, stdin="a café a\n")
    assert done.returncode == 0
    assert "WordLevel, 6 tokens" in done.stdout
    assert "<pad> 0, <unk> 1" in done.stdout
    assert done.stderr.startswith("note: The corpus allows only 6")
    assert (tmp_path / "saved_tokenizers/word/tokenizer.json").exists()


def test_json_is_all_that_goes_to_standard_output(tmp_path):
    done = run("build", "word", SMILES, "--corpus", SAMPLE, "-o", tmp_path, "--json")
    word, smiles = json.loads(done.stdout)
    assert (word["path"], smiles["vocab_size"]) == (str(tmp_path / "word"), 66)


def test_a_failed_check_exits_1(tmp_path):
    done = run("build", SMILES, "-o", tmp_path / "out", "--set", "expect={text: C, tokens: [N]}")
    assert (done.returncode, done.stdout) == (1, "")
    assert "out.failed" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_mistake_in_any_spec_exits_2_before_the_first_is_built(tmp_path):
    done = run("build", SMILES, "gtp2", cwd=tmp_path)
    assert (done.returncode, done.stdout, contents(tmp_path)) == (2, "", {})
    assert done.stderr == "gtp2 is neither a spec file nor a preset.\nDid you mean gpt2?\n"


def test_the_locale_changes_nothing(tmp_path):
    (tmp_path / "größe é.txt").write_text("Grüße 北京", "utf-8")
    (tmp_path / "ß.yaml").write_text("extends: word\ncorpus: größe é.txt", "utf-8")
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name, env in (("ä", plain), ("ö", {})):
        arguments = "ß.yaml", "-o", name, "--set", "added_tokens=é"
        done = run("build", *arguments, cwd=tmp_path, env=env)
        assert "Grüße 北京" in done.stdout, done.stderr
    assert contents(tmp_path / "ä") == contents(tmp_path / "ö")


def test_schema_prints_json():
    assert "special_tokens" in json.loads(run("schema").stdout)["properties"]
