"""Modal screens that ask for a value and return it."""
