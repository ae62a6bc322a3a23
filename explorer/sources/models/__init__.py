"""The files of a model, on a disk or on the Hub, read in parts."""

from explorer.sources.models.folder import LocalFolder, ModelFolder, find_model_folder, read_json
from explorer.sources.models.tables import Head, Tables, find_id_axis, find_tables, is_output
from explorer.sources.models.weights import INDEX, Shard, Tensor, map_tensor, read_shards

__all__ = [
    "INDEX",
    "Head",
    "LocalFolder",
    "ModelFolder",
    "Shard",
    "Tables",
    "Tensor",
    "find_id_axis",
    "find_model_folder",
    "find_tables",
    "is_output",
    "map_tensor",
    "read_json",
    "read_shards",
]
