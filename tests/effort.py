"""How many examples a property test tries: all in a full run, and a quarter when the slow tests are left out."""

from hypothesis import HealthCheck, settings

_FULL, _QUICK = 100, 25


def load_profile(is_quick):
    settings.register_profile(
        "seeded",
        max_examples=_QUICK if is_quick else _FULL,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


def examples(in_full_run):
    """A decorator for a property test that should try more or fewer than the usual hundred examples."""
    return settings(max_examples=in_full_run * settings().max_examples // _FULL)
