"""A writer of large batches, which make a drill of a million writes affordable."""

from tests.faults.writers import Writer

_USERS = [f"customer-{n}" for n in range(10_000)]  # so many that histories stay as short as real ones
_USERS_A_BATCH, _BASKETS_A_USER = 50, 10


class BatchWriter(Writer):
    def step(self):
        user_ids = self.random.sample(_USERS, _USERS_A_BATCH) * _BASKETS_A_USER
        self.post_batch(user_ids)
        self.counts["baskets in large batches"] += len(user_ids)
        self.counts["calls"] += 1
