"""One text through several engines, and the causes of their differences."""
