"""What the service stands beside. Each server imports its module in a process of its own."""

BATCH_SIZES = (2, 4, 8, 16, 32, 64)
