"""Usage: awkward.py batches|joined|uncollected|keys"""
import collections
import gc
import sys
import threading
import time
import types

way = sys.argv[1]
tenants = types.SimpleNamespace(**{"_".join(("zz", "key")): []})


def work():
    batch = []
    recent = collections.deque(maxlen=3000)
    while True:
        for turn in range(100):
            item = ["%300d" % turn]
            item.append(item if way in ("joined", "uncollected") else None)
            {"batches": batch, "keys": next(iter(vars(tenants).values()))}.get(way, recent).append(item)
        if len(batch) >= 20000:
            batch.clear()
        time.sleep(0.02)


if way == "uncollected":
    gc.set_threshold(0)
worker = threading.Thread(target=work)
worker.start()
worker.join()
