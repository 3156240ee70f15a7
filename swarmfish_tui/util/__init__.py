"""Generic helpers that import nothing else from this project."""
