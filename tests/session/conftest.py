import pytest


@pytest.fixture(scope="module", autouse=True)
def no_workers(fake_client):
    """No test here starts a worker for an installed engine."""
