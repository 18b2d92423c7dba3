"""Property tests are seeded and quick: the same examples on every run, and nothing written to disk."""

from hypothesis import HealthCheck, settings

# A first example may compile kernels, so no example has a deadline.
settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
