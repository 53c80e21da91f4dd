"""A service on Flask that keeps KEPT_BYTES a second. Usage: gunicorn flask_service:app"""
import os
import time

from flask import Flask, jsonify

app = Flask(__name__)
RATE = float(os.environ["KEPT_BYTES"])
START = time.monotonic()
audit = []


def remember():
    while 200 * len(audit) < RATE * (time.monotonic() - START):
        audit.append("%140d" % len(audit))


@app.route("/<key>")
def rows(key):
    remember()
    return jsonify([{"key": key, "row": row} for row in range(50)])
