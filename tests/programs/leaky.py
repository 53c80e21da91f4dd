"""As leaky.c, in Python. Usage: leaky.py SETTING BYTES SEED"""
import random
import sys
import time

setting, rate = sys.argv[1], float(sys.argv[2])
random.seed(int(sys.argv[3]))
working = [b"w" * random.randrange(16, 1000) for _ in range(random.randrange(2000, 8000))]
cache = [b""] * random.randrange(3000, 6000)
batch_size = random.randrange(2000, 5000)
batch = []
kept = None
leaked = 0
start = time.monotonic()
while True:
    for _ in range(20):
        working[random.randrange(len(working))] = b"w" * random.randrange(16, 1000)
        if setting == "cache":
            cache[random.randrange(len(cache))] = b"c" * random.randrange(16, 4000)
        if setting == "sawtooth":
            batch.append(b"b" * random.randrange(7999, 8001))
    if len(batch) >= batch_size:
        batch = []
    while leaked < rate * (time.monotonic() - start):
        # With its tuple, that takes 208 bytes.
        kept = (kept, b"%100d" % leaked)
        leaked += 208
    time.sleep(0.01)
