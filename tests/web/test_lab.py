import http.client
import json
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

import tokspec
from tokspec.web import example


@pytest.fixture(scope="module")
def lab():
    with tokspec.lab(wait=False) as running:
        yield running


def ask(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    headers = {"Content-Type": "application/json"} | headers
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_the_example_is_the_kedi_pipeline(tokenizer, tmp_path):
    words = [word for word, count in example.COUNTS.items() for _ in range(count)]
    built = tokspec.build(example.SPECS["kedi"], tmp_path / "kedi", corpus=iter(words))
    assert built.bundle.backend.to_str() == tokenizer("kedi").bundle.backend.to_str()


@pytest.mark.parametrize("port", [-1, "http"])
def test_a_bad_port_is_refused(tokenizer, port):
    with pytest.raises(tokspec.InputError, match=f"port {port} cannot be used"):
        tokspec.lab(tokenizer("kedi"), port=port, wait=False)


def test_the_lab_listens_on_loopback_and_only_under_its_own_name(lab):
    assert lab.socket.getsockname()[0] == "127.0.0.1"
    assert ask(lab.url, "/", Host="localhost:9")[0] == 200
    for host in ("example.test", "localhost.example.test", ""):
        assert ask(lab.url, "/", Host=host)[0] == 403
        assert ask(lab.url, "/api/explain", {"text": "a"}, Host=host)[0] == 403


def test_no_request_reads_a_file(lab, tmp_path):
    (tmp_path / "note.txt").write_text("mine")
    for path in ("/static/lab.js", "/../server.py", f"/{(tmp_path / 'note.txt').as_posix()}"):
        assert ask(lab.url, path)[0] == 404
    assert ask(lab.url, "/api/explain", {"text": "a", "tokenizer": str(tmp_path)})[0] == 400


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("explain", {"text": "a" * 3_000_000}, 413, "limit is 5,000 characters"),
        ("explain", {"text": "🐈" * 5001}, 400, "limit is 5,000"),
        ("explain", {"text": "\ud800"}, 400, "not valid Unicode"),
        ("explain", {}, 400, "should be a string"),
        ("explain", b"{", 400, "JSON object"),
        ("origin", {"id": 270}, 400, "no token with the id 270"),
        ("search", {"query": "k", "pages": "2"}, 400, "pages should be a number"),
        ("train", {"counts": "a 1", "merges": None}, 400, "from 1 to 100"),
        ("other", {}, 404, "no such question"),
    ],
)
def test_a_bad_request_gets_a_clear_message(lab, path, body, status, message):
    answer = ask(lab.url, f"/api/{path}", body)
    assert answer[0] == status and message in json.loads(answer[1])["error"]


def test_a_form_from_another_page_is_refused(lab):
    assert ask(lab.url, "/api/explain", {"text": "a"}, **{"Content-Type": "text/plain"})[0] == 415


def test_a_port_in_use_is_named(lab, tokenizer):
    port = lab.server_address[1]
    with pytest.raises(tokspec.InputError, match=f"port {port} cannot be used"):
        tokspec.lab(tokenizer("kedi"), port=port)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_and_stops_quietly(tokenizer):
    command = [sys.executable, "-m", "tokspec", "lab", tokenizer("kedi").path]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on that it ignores the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            _, answer = ask(process.stdout.readline().strip(), "/api/explain", {"text": "kedi"})
        finally:
            process.send_signal(signal.SIGINT)
        assert json.loads(answer)["results"] == [{"passages": [[[["kedi"], ""]]]}]
        assert process.wait(30) == 0 and "Traceback" not in process.stderr.read()
