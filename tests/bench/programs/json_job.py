"""Builds, writes and reads back records, as a small batch job does."""

import json
import sys

for batch in range(int(sys.argv[1])):
    records = [
        {"id": index, "text": "word " * (index % 300), "tags": list(range(index % 90))}
        for index in range(2000)
    ]
    assert len(json.loads(json.dumps(records))) == len(records)
