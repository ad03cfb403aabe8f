"""From a request to a list: candidates, filters, signals, strategy, rules, explanation. No I/O."""
