"""What is particular to each shop platform: its ids, its exports and its webhooks."""
