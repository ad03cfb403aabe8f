"""The bodies of responses, by subject. The client decodes into the same types, so they import nothing heavy."""
