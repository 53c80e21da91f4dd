"""flask_service, with the CPU of a request in a file of the folder COSTS: `traced` under tracemalloc."""
import itertools
import os
import time
import tracemalloc

from flask_service import app

requests = itertools.count()
FILE = os.path.join(os.environ["COSTS"], "traced" if tracemalloc.is_tracing() else "plain")
CPU_AT_START = time.process_time()


@app.after_request
def write_cost(response):
    count = next(requests)
    if count % 100 == 99:
        with open(FILE, "w") as file:
            file.write(f"{(time.process_time() - CPU_AT_START) / count:.9f}")
    return response
