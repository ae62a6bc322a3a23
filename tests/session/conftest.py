import pytest

from explorer.session import exports


@pytest.fixture(scope="module", autouse=True)
def no_workers(fake_client):
    """No test here starts a worker for an installed engine."""


@pytest.fixture
def no_proof(monkeypatch):
    """The session exports and pushes without the proof, which takes seconds and has its own tests."""
    monkeypatch.setattr(exports, "proof_engines", lambda **_: [])
