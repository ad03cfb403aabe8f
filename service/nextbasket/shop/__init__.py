"""The shop as a whole: its catalogue and its store-wide counts. No I/O."""
