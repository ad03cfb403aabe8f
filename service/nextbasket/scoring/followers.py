"""What other customers bought next, after the items of each customer's last basket."""

import numpy as np

from nextbasket.arrays import Indices, Keys, Records
from nextbasket.scoring.carts import NO_ROWS
from nextbasket.shop.transitions import Followers, Transitions, is_followed


def followers_of(
    transitions: Transitions, habits: Records, bought: Records, keys: Keys, buyer: Indices
) -> dict[int, list[Followers]]:
    """By request, one for each item of the last basket. `keys` and `buyer` have an entry for each row of `bought`."""
    last_basket = [baskets * is_followed(baskets, size) for baskets, size in habits[["baskets", "last_size"]].tolist()]
    in_last = (bought["last_basket"] == np.take(last_basket, buyer)).nonzero()[0]
    found: dict[int, list[Followers]] = {}
    for request, key in zip(buyer.take(in_last).tolist(), keys.take(in_last).tolist(), strict=True):
        found.setdefault(request, []).append(transitions.followers(key))
    return found


def most_frequent(followers: dict[int, list[Followers]]) -> tuple[Indices, Indices]:
    """Requests and item rows, with repeats."""
    lists = [(request, each.best) for request, own in followers.items() for each in own]
    requests = np.array([request for request, _ in lists], np.intp).repeat([len(rows) for _, rows in lists])
    return requests, np.concatenate([NO_ROWS, *(rows for _, rows in lists)])
