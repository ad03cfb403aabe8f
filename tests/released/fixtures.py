"""What the first release stored and answered. README.md says what the files hold."""

import gzip
import json
import shutil
from pathlib import Path

import msgspec
import pytest
from redis.crc import key_slot

from nextbasket.model.bundle import Bundle

HERE = Path(__file__).parent
BACKUP, ORDERS = HERE / "backup.jsonl.gz", HERE / "orders.csv.gz"
VERSION = (HERE / "models" / "ACTIVE").read_text().strip()


def stored_keys():
    """(key, Redis type, value) for every key."""
    return msgspec.msgpack.decode(gzip.decompress((HERE / "store.msgpack.gz").read_bytes()))


def load_store(*servers):
    """Fills an empty `RedisServer`, or a `RedisCluster`'s masters, with the released store."""
    pipelines = [server.client.pipeline(transaction=False) for server in servers]
    first_slots = [0] if len(servers) == 1 else [n * 16_384 // len(servers) for n in range(len(servers))]
    for key, kind, value in stored_keys():
        pipeline = pipelines[sum(first <= key_slot(key.encode()) for first in first_slots) - 1]
        if kind == "string":
            pipeline.set(key, value)
        elif kind == "hash":
            pipeline.hset(key, mapping=value)
        elif kind == "zset":
            pipeline.zadd(key, dict(value))
        elif value["entries"]:
            for entry_id, fields in value["entries"]:
                pipeline.xadd(key, fields, entry_id)
        else:
            pipeline.xadd(key, {"": ""}, value["last_id"], maxlen=0, approximate=False)  # empty, but with its last id
    for pipeline in pipelines:
        pipeline.execute()


def exchanges(path_part=""):
    """The HTTP calls whose path holds this text, each with its `method`, `path`, `body` and `answer`."""
    lines = gzip.decompress((HERE / "answers.jsonl.gz").read_bytes()).splitlines()
    return [exchange for exchange in map(json.loads, lines) if path_part in exchange["path"]]


@pytest.fixture
def released_url(store_url, store_nodes):
    """The released store, in a single Redis and then in a cluster."""
    load_store(*store_nodes)
    return store_url


@pytest.fixture
def released_models(tmp_path):
    """A models folder of the test's own, in which the released bundle is active."""
    return shutil.copytree(HERE / "models", tmp_path / "released-models")


@pytest.fixture(scope="session")
def released_bundle():
    return Bundle.load(HERE / "models" / VERSION)
