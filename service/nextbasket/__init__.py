"""Next-basket recommendations for a shop."""
