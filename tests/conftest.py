pytest_plugins = ["tests.trained", "tests.servers", "tests.redis_servers"]
