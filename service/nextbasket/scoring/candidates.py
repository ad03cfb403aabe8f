"""A batch of requests, laid flat so that numpy and ONNX pay their overhead once for all of them."""

from dataclasses import dataclass

from nextbasket.customers.statistics import Array


@dataclass(slots=True)
class Candidates:
    """`requests` entries, or `n` entries of which the first `len(bought)` are items that their user has bought."""

    at_s: Array  # (requests,)
    habits: Array  # (requests, Habits)
    state: Array  # (requests, state): the network's output; zero for a user with no baskets
    taste: Array  # (requests, taste)
    cart_size: Array  # (requests,)
    bought: Array  # of ROW
    owner: Array  # (n,) the request
    rows: Array  # (n,) in the worker's item table
    item_index: Array  # (n,) in the model
    category: Array  # (n,) the model's code, or 0
    loyalty: Array  # (3, categories) the model's table
    words: Array  # (n, words) the model's codes for the words of its name
    word_weights: Array  # (n, words)
    eligible: Array  # (n,) what the filters allow; the others are there as context
    figures: Array  # (FIGURES, n)
    terms: Array  # (2, n) from the profile; zero for an item that only the shop put forward
    cart: Array  # (3, n) others' and the user's own tendency to buy it with the cart; the cart's share of its category
