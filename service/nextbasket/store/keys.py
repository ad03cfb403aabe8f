"""Every key and field name. docs/architecture.md says what each holds."""

from dataclasses import dataclass
from itertools import count
from zlib import crc32

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from nextbasket.customers.pages import ALL_PAGES

FORMAT = 2
SHARD_COUNT = 64

SHOP_SLOT = key_slot(b"shop")
FORMAT_KEY = "nb:{shop}:format"
CHANGES = "nb:{shop}:changes"
MAINTENANCE = "nb:{shop}:maintenance"
EXPERIMENTS = "nb:{shop}:experiments"
COUNTS = "nb:{shop}:counts"
ITEMS = "nb:{shop}:items"
ITEM_CHANGES = "nb:{shop}:item-changes"
ITEM_WRITES = "nb:{shop}:item-writes"

# Fields of a user's hash. The scripts spell REVISION, BASKET and UNDO themselves.
REVISION, HEAD, TAIL, MUTED, MERGES, BASKET = b"r", b"h", b"t", b"m", b"g", b"b:"
PRIORITY, UNDO, EXPOSURES = b"l", b"u:", b"x"
PAGES = tuple(b"p:%d" % number for number in ALL_PAGES)
REVISION_BYTES, PREFIX_REVISION_BYTES = 12, 6


@dataclass(frozen=True, slots=True)
class Shard:
    """Redis Cluster goes by the first braces in a key, so those in an id move nothing."""

    number: int
    slot: int
    prefix: str

    def user(self, user_id: str) -> str:
        return f"{self.prefix}u:{user_id}"

    def timeline(self, user_id: str) -> str:
        return f"{self.prefix}t:{user_id}"

    def held(self, digest: str) -> str:
        return f"{self.prefix}held:{digest}"

    @property
    def users(self) -> str:
        return self.prefix + "users"

    @property
    def links(self) -> str:
        return self.prefix + "links"

    @property
    def departures(self) -> str:
        return self.prefix + "departures"

    @property
    def exposed(self) -> str:
        return self.prefix + "exposed"

    @property
    def log(self) -> str:
        return self.prefix + "log"

    @property
    def log_ends(self) -> str:
        return self.prefix + "log-ends"

    @property
    def touched(self) -> str:
        return self.prefix + "touched"

    @property
    def never_set(self) -> str:
        return self.prefix + "probe"


def _shard(number: int) -> Shard:
    """Its tag is the least number that hashes into its own 64th of the slots, so equal nodes get equal shares."""
    tag = next(n for n in count() if key_slot(b"%d" % n) * SHARD_COUNT // REDIS_CLUSTER_HASH_SLOTS == number)
    return Shard(number, key_slot(b"%d" % tag), f"nb:{{{tag}}}:")


SHARDS = tuple(map(_shard, range(SHARD_COUNT)))


def shard_of(user_id: str) -> Shard:
    return SHARDS[crc32(user_id.encode()) % SHARD_COUNT]
