"""A folder for each feature, with its result, its work and its view.

Other code uses only what a feature's `__init__` names. That imports the view, which registers how results are drawn.
"""
