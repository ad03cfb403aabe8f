from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.trained", "tests.redis_servers", "tests.servers", "tests.engines", "tests.released.fixtures"]

settings.register_profile("steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("steady")
