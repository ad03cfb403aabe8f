"""One customer: baskets, and the statistics and profile that are folded from them. No I/O."""
