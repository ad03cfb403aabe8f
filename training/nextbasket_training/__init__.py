"""Trains, exports and backtests the models that `nextbasket` serves."""
