"""Helpers for the tests of counting at scale."""

import random
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from support import SAMPLE, need


def growing_text(words, seed=0):
    """Lines of the sample's words, many of them joined in twos, so that most are seen once."""
    known, chance = SAMPLE.read_text("utf-8").split(), random.Random(seed)
    ends = chance.choices([*known, *[""] * 2000], k=words)
    pairs = zip(chance.choices(known, k=words), ends, strict=True)
    return "".join(a + b + " \n"[n % 12 == 11] for n, (a, b) in enumerate(pairs))


def command_after(preparation, *arguments):
    """The tokspec command, in a process that first runs some code."""
    code = f"{preparation}\nfrom tokspec.cli import main\nmain()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def run_after(preparation, *arguments):
    command = command_after(preparation, *arguments)
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def full_disk(size):
    """Code after which the system refuses to write a file past this size."""
    need("resource")
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))\n"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


class WebServer(ThreadingHTTPServer):
    """Serves `files` on loopback. `before(handler, start)` may return a length to cut a body at."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.starts, self.takes_ranges = {}, [], True
        self.before = lambda handler, start: None
        self.address = f"127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def url(self, name, data):
        self.files[f"/{name}"] = data
        return f"http://{self.address}/{name}"

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"][len("bytes=") : -1]) if server.takes_ranges else 0
        server.starts.append(start)
        length = server.before(self, start)
        if (data := server.files.get(self.path.partition("?")[0])) is None:
            return self.send_error(404 if "missing" in self.path else 403)
        self.send_response(206 if server.takes_ranges else 200)
        if server.takes_ranges:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", len(data) - start)
        self.send_header("ETag", f'"{zlib.crc32(data)}"')
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(data[start:][:length])
        return None

    def log_message(self, *arguments):
        pass
