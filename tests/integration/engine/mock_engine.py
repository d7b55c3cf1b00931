"""As much of the Engine API as reading one image takes, for the engines that are not installed."""

import contextlib
import json
import re
import socketserver
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

from cells import ops
from packages import tar

IMAGE = "registry.invalid/team/ops:1"
IMAGE_ID = "sha256:" + "ab" * 32


def numbers(version):
    return tuple(map(int, version.split(".")))


def events(*objects):
    return "".join(json.dumps(one) + "\r\n" for one in objects)


class MockEngine:
    """Holds IMAGE, unless `has_image` is false; then a pull brings it.

    `answers` maps "METHOD /path" to the (status, body) that replaces the usual answer. A status
    of None hangs up in the middle of the body.
    """

    def __init__(self, newest="1.41", oldest="1.12", has_image=True, answers=None, headers=None):
        self.newest, self.oldest, self.has_image = newest, oldest, has_image
        self.answers = answers or {}
        self.first_answers = {}  # likewise, but lists, of which each is given once
        self.headers = {"Api-Version": newest} if headers is None else headers
        self.requests, self.versions, self.address = [], set(), None

    @property
    def env(self):
        return {"DOCKER_HOST": self.address}

    def answer(self, method, target):
        version, path = re.match(r"(?:/v(\d+\.\d+))?([^?]*)", target).groups()
        request = f"{method} {path}"
        self.requests.append(request)
        if version:
            self.versions.add(version)
            if not numbers(self.oldest) <= numbers(version) <= numbers(self.newest):
                return 400, {"message": f"client version {version} is not supported"}
        if self.first_answers.get(request):
            return self.first_answers[request].pop(0)
        if request in self.answers:
            return self.answers[request]
        if request == "GET /_ping":
            return 200, "OK"
        if request == "GET /version":
            return 200, {"ApiVersion": self.newest, "MinAPIVersion": self.oldest}
        if request == "POST /images/create":
            self.has_image = True
            return 200, events({"status": "Pulling from team/ops"}, {"status": "Pull complete"})
        if request == f"GET /images/{IMAGE}/json" and self.has_image:
            # From API 1.52 on, the fields that are not set are left out.
            return 200, {"Id": IMAGE_ID, "Architecture": "amd64", "Config": {}}
        if request == "POST /containers/create":
            return 201, {"Id": "reader"}
        if request == "GET /containers/reader/export":
            return 200, tar({"/usr/lib/python3.11/site-packages/ops.so": ops()})
        if request == "DELETE /containers/reader":
            return 204, ""
        return 404, {"message": "no such object"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def read_body(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            self.rfile.read(size + 2)
            if size == 0:
                break

    def respond(self):
        self.read_body()
        status, body = self.server.engine.answer(self.command, self.path)
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status or 200)
        for name, value in self.server.engine.headers.items():
            self.send_header(name, value)
        if status != 204:
            self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        # An engine's chunks do not end where its JSON objects do.
        size = 7 if len(body) < 4096 else 65536
        with contextlib.suppress(OSError):
            for start in range(0, len(body), size):
                chunk = body[start : start + size]
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if status not in (None, 204):
                self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(server, engine):
    server.engine = engine
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield engine
    finally:
        server.shutdown()
        server.server_close()


@contextlib.contextmanager
def on_socket(name="docker.sock", **settings):
    engine = MockEngine(**settings)
    # A socket's path has at most 107 bytes, which pytest's own folders can exceed.
    with tempfile.TemporaryDirectory() as folder:
        engine.folder, engine.address = folder, f"unix://{folder}/{name}"
        with serving(socketserver.ThreadingUnixStreamServer(f"{folder}/{name}", Handler), engine):
            yield engine


def on_port(certificates=None):
    """With a folder of cert.pem and key.pem it speaks TLS, and wants the same from its client."""
    engine = MockEngine()
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    if certificates:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificates / "cert.pem", certificates / "key.pem")
        context.load_verify_locations(certificates / "cert.pem")
        context.verify_mode = ssl.CERT_REQUIRED
        server.socket = context.wrap_socket(server.socket, server_side=True)
    engine.address = f"tcp://127.0.0.1:{server.server_address[1]}"
    return serving(server, engine)
