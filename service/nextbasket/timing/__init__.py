"""When a customer will order, and when an item is due: what the timing model reads and says. No I/O."""
