"""A server that is told of a service and a file, or its load.
Usage: follower.py serve PORT, or follower.py load PORT SERVICES_PORT FILE

`follow` keeps memory, if the service listens and the file is there.
"""
import socket
import socketserver
import sys
import time

PORT = int(sys.argv[2])
copies: list[bytes] = []


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for line in self.rfile:
            try:
                if line.startswith(b"follow "):
                    _, port, path = line.split()
                    with open(path, "rb") as seed, socket.create_connection(("127.0.0.1", int(port))):
                        copies.append(seed.read() + bytes(8000))
                self.wfile.write(b"OK\n")
            except (OSError, ValueError):
                self.wfile.write(b"ERROR\n")


if sys.argv[1] == "serve":
    socketserver.TCPServer(("127.0.0.1", PORT), Handler).serve_forever()
with socket.create_connection(("127.0.0.1", PORT)) as connection:
    for command in ["ping", "info", "ping", f"follow {sys.argv[3]} {sys.argv[4]}"] * 200:
        connection.sendall(command.encode() + b"\n")
        connection.recv(16)
        time.sleep(0.001)
