"""A folder for each feature, with its result, its work and its view."""
