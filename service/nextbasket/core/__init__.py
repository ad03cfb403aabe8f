"""Baskets, statistics and ranking rules. Nothing here does I/O."""
