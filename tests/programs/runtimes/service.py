"""Makes cycles that live long enough to grow old. Usage: service.py healthy|objects|native"""
import collections
import ctypes
import sys
import time


class Metrics:
    def __init__(self):
        self.by_request = {}


METRICS = Metrics()
recent = collections.deque(maxlen=2000)
native = ctypes.CDLL(None)


def remember(turn):
    METRICS.by_request[f"token-{turn}"] = ["%300d" % turn for _ in range(4)]


for turn in range(1 << 60):
    cycle = ["%300d" % turn]
    cycle.append(cycle)
    recent.append(cycle)
    if turn < recent.maxlen:  # so that it is full from the start, on a busy machine too
        continue
    if sys.argv[1] == "objects":
        remember(turn)
    if sys.argv[1] == "native" and turn % 20 == 0:
        native.strdup(b"x" * 500)
    time.sleep(0.002)
