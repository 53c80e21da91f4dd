"""Keeps a server busy with 300 requests a second.

Usage: load.py http|redis|memcached PORT [KEYS]
       load.py fastcgi PORT SCRIPT
       load.py push PORT BYTES_A_SECOND
"""
import http.client
import random
import socket
import struct
import sys
import time


def web_request(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def request(key):
        connection.request("GET", f"/{key}")
        connection.getresponse().read()
    return request


def store_request(port, template):
    stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")

    def request(key):
        value = b"x" * (100 + key % 500)
        stream.write(template % {b"key": key, b"size": len(value), b"value": value})
        stream.flush()
        if not stream.readline():
            sys.exit("the server has closed the connection")
    return request


def fastcgi_request(port, script):
    def record(kind, content):
        return struct.pack(">BBHHH", 1, kind, 1, len(content), 0) + content

    def request(key):
        names = {"SCRIPT_FILENAME": script, "REQUEST_METHOD": "GET", "REQUEST_URI": f"/{key}"}
        pairs = b"".join(struct.pack(">BI", len(name), len(text) | 1 << 31) + (name + text).encode()
                         for name, text in names.items())
        with socket.create_connection(("127.0.0.1", port)) as connection:
            begin = record(1, b"\0\1" + bytes(6))
            connection.sendall(begin + record(4, pairs) + record(4, b"") + record(5, b""))
            if b'"row":49' not in connection.makefile("rb").read():
                sys.exit("the page has failed")
    return request


def push_request(port, rate):
    """A Pushgateway keeps each group for ever. One of these takes about 10 KB there."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    start = time.monotonic()
    groups = 0

    def request(key):
        nonlocal groups
        if 10_000 * groups <= rate * (time.monotonic() - start):
            groups += 1
            connection.request("PUT", f"/metrics/job/{groups}", f'batch{{note="{"n" * 8000}"}} {key}\n')
        else:
            connection.request("GET", "/-/healthy")
        connection.getresponse().read()
    return request


protocol, port, more = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
templates = {"redis": b"SET k%(key)d %(value)s\r\n",
             "memcached": b"set k%(key)d 0 0 %(size)d\r\n%(value)s\r\n"}
if protocol == "fastcgi":
    send = fastcgi_request(port, more.pop())
elif protocol == "push":
    send = push_request(port, float(more.pop()))
else:
    send = web_request(port) if protocol == "http" else store_request(port, templates[protocol])
keys = int(more[0]) if more else 500
while True:
    send(random.randrange(keys))
    time.sleep(1 / 300)
