"""Leaks in one way, beside a busy function and a full cache: entries, handlers, closures or forked."""

import collections
import logging
import os
import sys
import time

recent = collections.deque(maxlen=3000)
entries = {}
callbacks = []


def busy(step):
    recent.append([step] * 40)
    return sum(len(str(each)) for each in range(20))


def leak_entries(step):
    entries[step] = {"step": step, "tags": [step] * 30}


def leak_handlers(step):
    logging.getLogger("client").addHandler(logging.NullHandler())


def leak_closures(step):
    callbacks.append(lambda held=bytearray(300): held)


way = sys.argv[1]
if way == "forked" and os.fork() != 0:
    os.wait()
leak = globals().get("leak_" + way, leak_entries)
for step in range(recent.maxlen):
    busy(step)
while True:
    step += 1
    busy(step)
    leak(step)
    time.sleep(0.0005)
