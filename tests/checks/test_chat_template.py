"""The checks of chat templates."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import contents, read_json

import tokspec
from tokspec import CheckError, SpecError

PLAIN = "{% for m in messages %}{{ m.content }}{% endfor %}"
LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


@pytest.fixture
def with_template(build):
    return lambda template, **keys: build(
        {"extends": "chatml", "chat_template": template, **keys}, ["a"]
    )


@pytest.fixture
def checked(build):
    """`checked(template)` gives the findings of a folder into which it was put by hand."""

    def findings(template):
        path = build("chatml", ["a"]).path / "tokenizer_config.json"
        templates = {"chat_template": template, "response_template": None}
        path.write_text(json.dumps(read_json(path) | templates), "utf-8")
        return tokspec.check(path.parent).findings

    return findings


@pytest.mark.parametrize(
    "code",
    [
        "{% set ns = namespace(_n=0) %}",
        "{% set ns = namespace({'_n': 0}) %}",
        "{% set ns = namespace() %}{% if documents %}{% set ns._n = 1 %}{% endif %}",
    ],
)
def test_a_namespace_that_transformers_5_refuses_is_an_error(checked, code):
    assert any(each.severity == "error" and "_n" in each.cause for each in checked(code + PLAIN))


@pytest.mark.parametrize(
    "template",
    [
        PLAIN + "{% if documents %}<|tool_reslt|>{% endif %}",
        PLAIN + "{% macro unused() %}{{ 'a<|tool_reslt|>' }}{% endmacro %}",
        PLAIN + "{{ messages[0].content.replace('x', '<|tool_reslt|>') }}",
        PLAIN + "{% if tools %}{{ '<|' + messages[2].role + '_reslt|>' }}{% endif %}",
        {"rag": "{{ documents[0].text }}<|tool_reslt|>"},
    ],
)
def test_an_undeclared_marker_is_found_in_any_branch(with_template, template):
    with pytest.raises(CheckError, match=r"writes <\|tool_reslt\|>"):
        with_template(template)


def test_a_marker_that_is_only_looked_for_needs_no_token(checked):
    looks = "{# <|a|> #}{% if '<|b|>' in messages[0].content %}{{ raise_exception('<|c|>') }}"
    assert not checked(looks + "{% endif %}{{ messages[0].content.split('<|d|>')[0] }}")


@pytest.mark.parametrize(
    ("for_tools", "severities"),
    [
        ("{{ 1 + tools }}", ["error"]),
        ("{{ tools | tojson }}", ["warning"]),
        ("{{ raise_exception('No tools.') }}", []),
        ("{{ '' + messages[1].tool_calls[0].function.arguments }}", []),
    ],
)
def test_a_tool_conversation_is_rendered(checked, for_tools, severities):
    findings = checked(PLAIN + "{% if tools %}" + for_tools + "{% endif %}")
    assert [finding.severity for finding in findings] == severities


def test_tokens_for_calls_that_the_template_drops_get_a_warning(with_template):
    assert "leaves out tool_calls" in str(with_template(PLAIN, added_tokens=["<tool_call>"]).notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "template", [LOOP, "{{ 9 ** (9 ** 9) }}", "{{ 'a' * 10 ** 11 }}", "{{ 'a'.center(10 ** 7) }}"]
)
def test_a_template_that_would_not_end_is_an_error_on_any_thread(checked, with_template, template):
    with ThreadPoolExecutor(1) as pool:
        [finding] = pool.submit(checked, template).result()
    assert (finding.check, finding.severity) == ("chat-template", "error")
    with pytest.raises(CheckError, match="chat-template"):
        with_template(template)


@pytest.mark.slow
def test_an_example_that_would_not_end_fails_the_build(with_template):
    example = {"messages": [{"role": "user", "content": "loop"}], "max_tokens": 9}
    with pytest.raises(CheckError, match=r"expect: .* does not finish"):
        with_template(
            "{% if messages[0].content == 'loop' %}" + LOOP + "{% endif %}", expect=[example] * 2
        )


@pytest.mark.folder
def test_named_templates_are_chosen_as_transformers_chooses(build, tmp_path):
    (tmp_path / "tools.jinja").write_text("{{ tools | tojson(sort_keys=true) }}\n", "utf-8")
    built = build(
        """
        extends: chatml
        chat_template: {tool_use: {file: tools.jinja}, short: "{{ eos_token }}"}
        expect:
        - {messages: [{role: user, content: 4}], decoded: "<|im_start|>user\\n4<|im_end|>\\n"}
        - messages: [{role: user}]
          tools: [{z: [true, "1", 1.5, null], a: no}]
          decoded: '[{"a": "no", "z": [true, "1", 1.5, null]}]'
        """,
        ["a"],
    )
    for example in built.spec.expect:
        tools = example.tools and list(example.tools)
        text = built.tokenizer.apply_chat_template(list(example.messages), tools, tokenize=False)
        assert text == example.decoded
    assert set(built.tokenizer.chat_template) == {"default", "tool_use", "short"}
    assert contents(build(built.path, ["a"]).path) == contents(built.path)


def test_a_setting_adds_a_named_template(build):
    built = build("chatml", ["a"], settings={"chat_template.short": PLAIN})
    assert list(built.spec.chat_template) == ["default", "short"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"chat_template": {"rag": "{% if %}"}}, "chat_template.rag is not valid Jinja"),
        ({"chat_template": {"../a": PLAIN}}, "name each"),
        ({"expect": {"text": "a", "tools": [], "max_tokens": 1}}, "tools but no messages"),
    ],
)
def test_a_mistake_is_named(build, keys, words):
    with pytest.raises(SpecError, match=words):
        build({"extends": "chatml", **keys}, ["a"])


def test_a_template_may_take_a_tool_call_without_its_function_key(checked):
    calls = "{% for m in messages if m.tool_calls %}{{ m.tool_calls[0].KEY | tojson }}{% endfor %}"
    calls += PLAIN
    assert checked(calls.replace("KEY", "arguments")) == []
    assert [finding.severity for finding in checked(calls.replace("KEY", "other"))] == ["error"]


@pytest.mark.parametrize(
    ("turn", "shown"),
    [
        ("{{ m.content }}<end_of_turn>", "'<end_of_turn>', which is no token"),
        ("{{ m.content }}<|im_end>", "'<|im_end>', which is no token"),
        ("{{ m.contents }}<|im_end|>", "leaves out the content"),
    ],
)
def test_a_turn_without_its_text_or_its_end_token_gets_a_warning(checked, turn, shown):
    findings = checked("{% for m in messages %}" + turn + "{% endfor %}")
    assert any(shown in finding.cause for finding in findings)
