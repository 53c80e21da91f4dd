"""Sessions for ../routes.c, for three seconds.
Usage: load.py PORT ROUTES [REQUESTS_A_SECOND [IMPATIENT_ROUTE]]

Each logs in, makes an item, visits ten routes and, unless ROUTES_UNCACHED is set, the cache, and deletes the
item. The visits have a connection of their own. Half of those to the impatient route leave without the reply.
"""
import http.client
import json
import os
import random
import sys
import time

PORT, ROUTES = int(sys.argv[1]), int(sys.argv[2])
PAUSE = 1 / float(sys.argv[3] if len(sys.argv) > 3 else 400)
IMPATIENT_ROUTE = int(sys.argv[4]) if len(sys.argv) > 4 else None
USUAL_HEADERS = {"User-Agent": "routes/1.0", "Accept": "*/*"}
if "ROUTES_KEY" in os.environ:
    USUAL_HEADERS["X-Api-Key"] = os.environ["ROUTES_KEY"]


def ask(connection: http.client.HTTPConnection, method: str, path: str,
        headers: dict[str, str]) -> tuple[str, bytes]:
    connection.request(method, path, headers=USUAL_HEADERS | headers)
    reply = connection.getresponse()
    time.sleep(PAUSE)
    return reply.getheader("Set-Cookie", "").split(";")[0], reply.read()


def session() -> None:
    account, visits = (http.client.HTTPConnection("127.0.0.1", PORT) for _ in range(2))
    cookie = {"Cookie": ask(account, "POST", "/login", {})[0]}
    item = json.loads(ask(account, "POST", "/items", cookie)[1])["id"]
    for _ in range(10):
        route = random.randrange(ROUTES)
        path = f"/api/r{route}/{random.getrandbits(40)}?page=1"
        path += "&trace=1" if random.random() < 0.4 else ""
        headers = cookie | ({"X-Debug": "1"} if random.random() < 0.4 else {})
        if route == IMPATIENT_ROUTE and random.random() < 0.5:
            visits.request("GET", path, headers=USUAL_HEADERS | headers)
            visits.close()
        else:
            ask(visits, "GET", path, headers)
    if "ROUTES_UNCACHED" not in os.environ:
        ask(visits, "GET", f"/cached/{random.getrandbits(40)}", cookie)
    ask(account, "DELETE", f"/items/{item}", cookie)
    account.close()
    visits.close()


end = time.monotonic() + 3
while time.monotonic() < end:
    session()
