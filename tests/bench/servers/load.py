"""Keeps a server busy with 300 requests a second. Usage: load.py http|redis|memcached PORT [KEYS]"""
import http.client
import random
import socket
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


protocol, port = sys.argv[1], int(sys.argv[2])
templates = {"redis": b"SET k%(key)d %(value)s\r\n",
             "memcached": b"set k%(key)d 0 0 %(size)d\r\n%(value)s\r\n"}
send = web_request(port) if protocol == "http" else store_request(port, templates[protocol])
keys = int(sys.argv[3]) if len(sys.argv) > 3 else 500
while True:
    send(random.randrange(keys))
    time.sleep(1 / 300)
