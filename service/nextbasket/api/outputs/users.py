"""What comes back about customers as a whole."""

from msgspec import Struct

from nextbasket.api.outputs.baskets import StoredBasket
from nextbasket.experiments.results import Participation


class UserExport(Struct, omit_defaults=True):
    """All that is kept about one user. `cancelled` holds basket ids, and `muted` item ids."""

    user_id: str
    baskets: list[StoredBasket]
    cancelled: list[str]
    muted: list[str]
    experiments: list[Participation] = []


class Merged(Struct):
    user_id: str
    baskets_moved: int


class SampledUser(Struct):
    user_id: str
    baskets: int


class SampledUsers(Struct):
    users: list[SampledUser]
