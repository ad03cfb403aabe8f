"""Trains the timing model: when a customer orders, which of their items, and when each is due."""
