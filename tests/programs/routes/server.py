"""As ../routes.c. Usage: server.py PORT BYTES [HOW:ROUTE...]"""
import collections
import http.server
import itertools
import os
import random
import sys

SIZE = int(sys.argv[2])
PLANTED = set(sys.argv[3:])
SIGNATURE = f"f{os.getpid():07}f"
hoard: list[bytes] = []
seen: dict[str, bytes] = {}
items: dict[str, bytes] = {}
cache: collections.deque[bytes] = collections.deque(maxlen=300)
numbers = itertools.count(1)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def reply(self, status: int = 200, body: str = "ok", cookie: str = "") -> None:
        self.send_response(status)
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def serve_route(self, route: str, name: str) -> None:
        holds = {"always": True, "session": SIGNATURE in self.headers.get("Cookie", ""),
                 "header": "X-Debug" in self.headers, "query": "trace=" in self.path}
        if any(f"{how}:{route}" in PLANTED for how in holds if holds[how]):
            hoard.append(bytes(SIZE))
        if f"new:{route}" in PLANTED and name not in seen:
            seen[name] = bytes(SIZE)

    def do_GET(self) -> None:
        segments = self.path.partition("?")[0].split("/")
        if segments[1] == "cached":
            cache.append(bytes(1000))
        else:
            self.serve_route(segments[2][1:], segments[3])
        self.reply()

    def do_POST(self) -> None:
        if self.path == "/login":
            return self.reply(cookie=f"sid={random.getrandbits(32):x}{SIGNATURE}; Path=/")
        number = next(numbers)
        items[f"/items/{number}"] = bytes(5000)
        self.reply(body=f'{{"id": {number}}}')

    def do_DELETE(self) -> None:
        self.reply(200 if items.pop(self.path, None) else 404)

    def log_message(self, *_: object) -> None:
        pass


http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
