import base64
import gzip
import io
import select
import socket
import traceback
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from types import SimpleNamespace

import fsspec
import pytest
from scaling import WebServer, growing_text
from support import contents, need

import tokspec
from tokspec.corpus.blocks import START
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.io import remote
from tokspec.errors import without_credentials
from tokspec.progress import Progress
from tokspec.spec.schema.sources import Source

TEXT = growing_text(40_000).encode()
SMALL = {"model.vocab_size": 400}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(remote, "_WAITS", (0, 0))


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


def read(url, **options):
    blocks = Corpus([Source(path=url, **options)]).blocks(Progress())
    return b"".join(block.data for block in blocks).removeprefix(START)


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_dropped_connection_is_taken_up_where_it_broke(web, takes_ranges):
    packed = gzip.compress(TEXT)
    web.takes_ranges = takes_ranges
    web.before = lambda handler, start: 50_000 if len(web.starts) < 4 else None
    assert read(web.url("a.txt.gz", packed)) == TEXT
    assert len(web.starts) == 4


@pytest.mark.parametrize("errors", ["strict", "skip"])
def test_a_connection_that_keeps_dropping_is_never_taken_for_the_end(web, errors):
    web.before = lambda handler, start: max(0, 50_000 - start)
    with pytest.raises(tokspec.InputError, match=r"a\.txt: reading failed after"):
        read(web.url("a.txt", TEXT), errors=errors)


def test_a_file_that_changes_between_connections_is_refused(web):
    def change(handler, start):
        if len(web.starts) == 3:
            web.url("a.txt", TEXT.upper())
        return 50_000

    web.before = change
    with pytest.raises(tokspec.InputError, match="the file changed"):
        read(web.url("a.txt", TEXT))


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_files_that_are_read_from_their_end_work_over_http(web, takes_ranges):
    web.takes_ranges, archive, table = takes_ranges, io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("a.txt", TEXT)
    assert read(web.url("a.zip", archive.getvalue())) == TEXT
    need("pyarrow.parquet").write_table(need("pyarrow").table({"text": [TEXT.decode()]}), table)
    assert read(web.url("a.parquet", table.getvalue())) == TEXT


def test_a_glob_on_another_file_system_is_read(tmp_path):
    fsspec.filesystem("memory").pipe(f"/{tmp_path.name}/a.txt.gz", gzip.compress(TEXT))
    assert read(f"memory://{tmp_path.name}/*.gz") == TEXT


@pytest.mark.hub
def test_one_file_of_the_hub_is_read():
    assert read("hf://openai-community/gpt2/merges.txt").startswith(b"#version: 0.2\n")


def test_credentials_reach_the_server_and_not_the_folder(build, web):
    sent = []
    web.before = lambda handler, start: sent.append(
        (handler.path, handler.headers["Authorization"])
    )
    url = web.url("a.txt", TEXT).replace("://", "://mira:hunter2@") + "?token=opensesame"
    built = build("gpt2", url, settings=SMALL)
    basic = "Basic " + base64.b64encode(b"mira:hunter2").decode()
    assert set(sent) == {("/a.txt?token=opensesame", basic)}
    published = b"".join(contents(built.path).values()) + str(built).encode()
    assert not any(secret in published for secret in (b"mira:", b"hunter2", b"opensesame"))


def assert_no_secret_in_the_error(build, url, message):
    with pytest.raises(tokspec.Error, match=message) as refusal:
        build("gpt2", url, settings=SMALL)
    shown = "".join(traceback.format_exception(refusal.value, limit=0))
    assert not any(secret in shown for secret in ("mira", "hunter", "opensesame"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.txt", "does not exist"),
        ("forbidden.txt", "403"),
        ("dropped.txt", "reading failed"),
        ("latin.txt", "not valid utf-8"),
        ("empty.txt", "is empty"),
        ("fake.parquet", "Parquet"),
    ],
)
def test_no_error_shows_credentials(build, web, name, message):
    web.files = {"/dropped.txt": TEXT, "/latin.txt": b"caf\xe9 ", "/empty.txt": b" "}
    web.files["/fake.parquet"] = b"no table"
    web.before = lambda handler, start: 0 if "dropped" in handler.path else None
    url = f"http://mira:hunter2@{web.address}/{name}?token=opensesame"
    assert_no_secret_in_the_error(build, url, message)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://mira:p@ss@host/a.txt?key=1", "https://host/a.txt"),
        ("s3://KEY:se/cr+et@bucket/a.txt", "s3://bucket/a.txt"),
        ("zip://a.txt::https://token@host/a.zip", "zip://a.txt::https://host/a.zip"),
        ("http://host:8000/@team/a.txt", "http://host:8000/@team/a.txt"),
        ("hf://datasets/team/set@main/a.txt", "hf://datasets/team/set@main/a.txt"),
    ],
)
def test_only_the_credentials_are_dropped_from_a_url(url, shown):
    assert without_credentials(url) == shown


class Relay(BaseRequestHandler):
    """Passes requests on to the S3 server, and cuts off the first `drops` long answers."""

    def handle(self):
        with socket.create_connection(self.server.target) as far, suppress(ConnectionError):
            passed = 0
            while near_or_far := select.select([self.request, far], [], [], 10)[0]:
                if not (data := near_or_far[0].recv(1 << 14)):
                    return
                (self.request if near_or_far[0] is far else far).sendall(data)
                passed += len(data)
                if passed > 100_000 and self.server.drops:
                    self.server.drops -= 1
                    return


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """An S3 server on loopback, with the bucket `texts`, behind a relay."""
    s3fs, moto = need("s3fs"), need("moto.server")
    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.target, relay.drops, relay.daemon_threads = server.get_host_and_port(), 0, True
        Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        settings = {
            "ENDPOINT_URL": f"http://127.0.0.1:{relay.server_address[1]}",
            "ACCESS_KEY_ID": "testing",
            "SECRET_ACCESS_KEY": "testing",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": str(tmp_path / "none"),
            "SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        }
        for key, value in settings.items():
            monkeypatch.setenv(f"AWS_{key}", value)
        s3fs.S3FileSystem.clear_instance_cache()
        relay.system = s3fs.S3FileSystem()
        relay.system.mkdirs("texts", exist_ok=True)
        yield relay
        relay.system.rm("texts", recursive=True)
        relay.shutdown()
    server.stop()
    s3fs.S3FileSystem.clear_instance_cache()


def test_a_bucket_builds_as_a_local_folder_does_though_connections_drop(build, s3, tmp_path):
    files = {"a.txt": TEXT, "b/c.txt.gz": gzip.compress(TEXT[:9000]), ".hidden": b"\0"}
    for name, data in files.items():
        s3.system.pipe(f"texts/all/{name}", data)
        (tmp_path / "all" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "all" / name).write_bytes(data)
    s3.drops = 2
    built = build("gpt2", "s3://texts/all", settings=SMALL)
    assert s3.drops == 0
    assert contents(built.path) == contents(build("gpt2", tmp_path / "all", settings=SMALL).path)


def test_an_object_that_is_replaced_gets_another_version(s3):
    def version():
        return Corpus([Source(path="s3://texts/*.txt")]).shards[0].files[0].version

    s3.system.pipe("texts/a.txt", b"one")
    before = version()
    s3.system.pipe("texts/a.txt", b"two")
    assert version() not in (before, None)


@pytest.mark.usefixtures("s3")
def test_keys_in_a_bucket_url_reach_no_message(build):
    assert_no_secret_in_the_error(build, "s3://mira:hunter/2@texts/a.txt", "s3://texts/a.txt")


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and then the last one again."""

    def do_GET(self):
        self.server.paths.append(self.path)
        answers = self.server.answers
        status, headers, body = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def scripted():
    with WebServer() as server:
        server.RequestHandlerClass, server.paths = Scripted, []
        server.answers, server.root = [(200, {}, b"text")], f"http://{server.address}"
        yield server


def test_a_proxy_from_the_environment_is_used(scripted, web, monkeypatch):
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", scripted.root)
    url = web.url("a.txt", b"direct")
    assert read(url) == b"text"
    assert set(scripted.paths) == {url}


def test_a_signed_url_and_its_redirect_are_sent_as_they_are(scripted):
    scripted.answers[:0] = [(302, {"Location": "/b%2Fc.txt?sig=x%2Fy%3D"}, b"")]
    assert read(f"{scripted.root}/é a.txt?sig=a%2Fb%3D") == b"text"
    assert scripted.paths[:2] == ["/%C3%A9%20a.txt?sig=a%2Fb%3D", "/b%2Fc.txt?sig=x%2Fy%3D"]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_content_encoding_is_undone_once(scripted, name):
    scripted.answers = [(200, {"Content-Encoding": "gzip"}, gzip.compress(b"text"))]
    assert read(f"{scripted.root}/{name}") == b"text"


def test_a_gzip_coding_that_is_cut_short_is_refused(scripted):
    scripted.answers = [(200, {"Content-Encoding": "gzip"}, gzip.compress(TEXT)[:20_000])]
    with pytest.raises(tokspec.InputError, match="truncated or damaged"):
        read(f"{scripted.root}/a.txt")


def test_a_dropped_connection_is_taken_up_within_a_gzip_coding(web):
    def drop_and_encode(handler, start):
        end_headers = handler.end_headers
        handler.end_headers = lambda: (
            handler.send_header("Content-Encoding", "gzip"),
            end_headers(),
        )
        return 50_000 if len(web.starts) < 4 else None

    web.before = drop_and_encode
    assert read(web.url("a.txt", gzip.compress(TEXT))) == TEXT
    assert len(web.starts) == 4


def test_a_file_with_no_etag_whose_size_changes_is_not_spliced(scripted):
    dropped = (200, {"Content-Length": len(TEXT)}, TEXT[:9000])
    scripted.answers = [dropped, dropped, (200, {}, TEXT + b"more")]
    with pytest.raises(tokspec.InputError, match="the file changed"):
        read(f"{scripted.root}/a.txt")


@pytest.mark.parametrize(
    ("status", "second"), [(200, TEXT.upper()), (206, TEXT)], ids=["text", "range"]
)
def test_a_response_that_does_not_go_on_from_the_first_is_not_spliced(scripted, status, second):
    part = (206, {"Content-Range": f"bytes 0-8999/{len(TEXT)}"}, TEXT[:9000])
    scripted.answers = [part, part, (status, {}, second)]
    with pytest.raises(tokspec.InputError, match="the file changed"):
        read(f"{scripted.root}/a.txt")


def test_a_server_that_throttles_is_waited_for(scripted, monkeypatch):
    waits = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=waits.append))
    scripted.answers = [
        (503, {}, b""),
        (200, {"ETag": '"a"'}, b"text"),
        (429, {"Retry-After": "15"}, b""),
        (200, {"ETag": 'W/"a"'}, b"text"),
    ]
    assert read(f"{scripted.root}/a.txt") == b"text"
    assert waits == [0, 15]


def test_a_fragment_hides_no_extension_and_a_sign_in_page_is_refused(scripted):
    scripted.answers = [(200, {}, b'{"text": "a"}')]
    assert read(f"{scripted.root}/a.jsonl#sha256=00") == b"a"
    scripted.answers = [(200, {}, b"<!DOCTYPE html><html>Sign in</html>")]
    with pytest.raises(tokspec.InputError, match="sent a web page"):
        read(f"{scripted.root}/a.txt")


def test_a_chained_url_and_a_name_with_brackets_are_read(tmp_path, s3):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("a.txt", TEXT)
    assert read(f"zip://a.txt::{tmp_path / 'x.zip'}") == TEXT
    s3.system.pipe_file("texts/a[1].txt", b"one")
    assert read("s3://texts/a[1].txt") == b"one"
    s3.system.rm_file("texts/a[1].txt")
    s3.system.pipe_file("texts/b.txt", b"so that the bucket can be emptied")
