pytest_plugins = ["tests.trained", "tests.servers"]
