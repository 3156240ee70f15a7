"""Reading and writing simulation directories."""
