from explorer.sources.tokenizers.selection import Listing, select


def downloaded(files):
    """What `hub.download` gives for a repository with these files."""
    return select(Listing("someone/model", {name: len(data) for name, data in files.items()}, files.__getitem__))
