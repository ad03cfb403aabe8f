"""Whether experiments tell the truth, and what they cost."""
