"""What the service stands beside. Each server imports its module in a process of its own."""
