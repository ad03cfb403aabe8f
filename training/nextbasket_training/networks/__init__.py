"""The two papers' networks, their losses and their training."""
