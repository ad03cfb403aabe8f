"""What a command does to the whole store: import, export, backup, check."""
