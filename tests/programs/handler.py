"""Handles made-up requests, whose garbage only the collector frees. With "leak" it keeps each one."""

import sys
import time

leaks = sys.argv[1:] == ["leak"]
kept = None
while True:
    for number in range(100):
        request = {"id": number, "path": "/item/" + str(number), "body": bytes(600)}
        request["self"] = request
        if leaks:
            kept = (kept, request["path"], float(number))
    time.sleep(0.002)
