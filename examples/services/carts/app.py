"""Keeps each customer's cart in Redis."""
import os

import flask
import redis

app = flask.Flask(__name__)
store = redis.Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)


@app.get("/cart/<int:customer>")
def cart(customer: int) -> dict[str, object]:
    return {"items": store.incr(f"cart:{customer}"), "currency": store.get("currency")}
