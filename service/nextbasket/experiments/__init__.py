"""Hold-out experiments: who is in which arm, what they bought since, and what that shows. No I/O."""
