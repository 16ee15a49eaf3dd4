"""Serve the lab's page and its answers, to this computer alone."""

import json
import re
import socketserver
import sys
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from tokspec.analysis.tokens import MAX_CHARACTERS
from tokspec.errors import Error
from tokspec.pages.rendering import compact_json
from tokspec.web.answers import Answers

# Room for the longest text, were each character written as two JSON escapes.
MAX_BODY_BYTES = 16 * MAX_CHARACTERS
_MOST_DRAINED = 1 << 26
# Any port, since a tunnel may forward another. A foreign site's name is what must not pass.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)


class Lab(socketserver.ThreadingTCPServer):
    """A running lab. `close` stops it, as does the end of a `with` block."""

    daemon_threads = True
    # On Windows this would let two programs share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, answers: Answers, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.answers, self.page = answers, answers.page().encode()
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.thread = threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True)
        self.thread.start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def __exit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Lab({self.url})"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # A browser may hang up at any time.
            super().handle_error(request, client_address)


class _Refusal(Exception):
    """Its arguments are a status and a message."""


class _Handler(BaseHTTPRequestHandler):
    server: Lab
    timeout = 30
    disable_nagle_algorithm = True
    _unread = 0  # The bytes of a body that was refused for its size.

    def do_GET(self) -> None:
        try:
            self._check_host()
            if self.path.partition("?")[0] != "/":
                raise _Refusal(HTTPStatus.NOT_FOUND, "the lab has one page, at /.")
        except _Refusal as refusal:
            self._send_error(*refusal.args)
        else:
            self._send(HTTPStatus.OK, "text/html", self.server.page)

    def do_POST(self) -> None:
        try:
            answer = self._answer(self._read_body())
        except _Refusal as refusal:
            self._send_error(*refusal.args)
        except Error as error:
            self._send_error(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send(HTTPStatus.OK, "application/json", compact_json(answer).encode())

    def _answer(self, body: bytes) -> dict[str, Any]:
        self._check_host()
        question = self.path.removeprefix("/api/")
        if question not in self.server.answers.by_question:
            raise _Refusal(HTTPStatus.NOT_FOUND, "the lab has no such question.")
        # A page of another site can send this type only with a permission that it never gets.
        if self.headers.get_content_type() != "application/json":
            raise _Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json.")
        request = None
        with suppress(ValueError, RecursionError):
            request = json.loads(body)
        if not isinstance(request, dict):
            raise _Refusal(HTTPStatus.BAD_REQUEST, "the request should be a JSON object.")
        return self.server.answers.answer(question, request)

    def _check_host(self) -> None:
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            raise _Refusal(HTTPStatus.FORBIDDEN, "the lab answers only as 127.0.0.1 or localhost.")

    def _read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise _Refusal(HTTPStatus.LENGTH_REQUIRED, "the request should have a Content-Length.")
        if int(length) <= MAX_BODY_BYTES:
            return self.rfile.read(int(length))
        self._unread = min(int(length), _MOST_DRAINED)
        raise _Refusal(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"the text is too long: the limit is {MAX_CHARACTERS:,} characters.",
        )

    def _send_error(self, status: HTTPStatus, message: str) -> None:
        self._send(status, "application/json", json.dumps({"error": message}).encode())
        # To hang up on a client that is still sending would lose it the message.
        while self._unread > 0 and (data := self.rfile.read(min(self._unread, 1 << 16))):
            self._unread -= len(data)

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Log nothing, since every keystroke is a request."""
