"""A server of another protocol than HTTP, or its load. Usage: commands.py serve|load redis|lines|binary PORT

Of the commands `put`, `take`, `ping` and `watch`, only `watch` keeps memory, and only after `put` on its
connection. In the binary protocol a message is a command's number and 8 bytes, and its reply one byte.
"""
import random
import socket
import socketserver
import sys
import time
from typing import BinaryIO

ROLE, PROTOCOL, PORT = sys.argv[1], sys.argv[2], int(sys.argv[3])
COMMANDS = [b"put", b"take", b"ping", b"watch"]
REPLY = {"redis": b"+OK\r\n", "lines": b"OK\r\n", "binary": b"\0"}[PROTOCOL]
watchers: list[bytes] = []


def read_command(stream: BinaryIO) -> bytes:
    if PROTOCOL == "binary":
        message = stream.read(9)
        return COMMANDS[message[0]] if message else b""
    line = stream.readline()
    if PROTOCOL == "lines" or not line:
        return line.rstrip().split(b" ")[0]
    return [stream.readline() for _ in range(2 * int(line[1:]))][1].rstrip()


def encoded(command: bytes) -> bytes:
    key = b"%08x" % random.getrandbits(32)
    return {"redis": b"*2\r\n$%d\r\n%s\r\n$8\r\n%s\r\n" % (len(command), command, key),
            "lines": b"%s %s\r\n" % (command, key),
            "binary": bytes([COMMANDS.index(command)]) + key}[PROTOCOL]


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        has_put = False
        while command := read_command(self.rfile):
            has_put = has_put or command == b"put"
            if command == b"watch" and has_put:
                watchers.append(bytes(8000))
            self.wfile.write(REPLY)


if ROLE == "serve":
    socketserver.TCPServer(("127.0.0.1", PORT), Handler).serve_forever()
for _ in range(200):
    with socket.create_connection(("127.0.0.1", PORT)) as connection:
        for each in random.choice([[b"ping", b"take"], [b"take", b"watch"], [b"put", b"ping", b"watch"]]):
            connection.sendall(encoded(each))
            connection.recv(16)
            time.sleep(0.002)
