"""Running experiments: `managing` starts, stops and reads them, and `answering` serves their customers."""
