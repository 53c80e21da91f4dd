"""Stores and fetches a fixed number of values. Usage: memcached_load.py PORT"""

import socket
import sys

value = b"x" * 400
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
    for batch in range(1000):
        keys = [b"key%d" % (batch * 500 + index) for index in range(500)]
        stores = b"".join(b"set %s 0 0 400 noreply\r\n%s\r\n" % (key, value) for key in keys)
        server.sendall(stores + b"get " + b" ".join(keys[:20]) + b"\r\n")
        answer = b""
        while not answer.endswith(b"END\r\n"):
            answer += server.recv(1 << 16)
