from explorer.engines.environments import TransformersRelease


def require_too(monkeypatch, requirement):
    """Makes each release that conflicts with the requirement one that cannot be installed."""
    own = TransformersRelease.requirements.fget
    monkeypatch.setattr(TransformersRelease, "requirements", property(lambda release: own(release) + requirement))
