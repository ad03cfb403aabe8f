"""Scores models on baskets that they have not seen, through the code that serves."""
