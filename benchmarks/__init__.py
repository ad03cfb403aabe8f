"""Measurements of speed, accuracy and behaviour under faults. Run them from the root of a checkout."""
