"""The HTTP interface. Importing this package, or `outputs` in it, loads nothing heavy: the client does so."""
