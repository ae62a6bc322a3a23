"""Plain data and the rules that every layer shares."""
