"""The `Route` class of each built-in provider. Each is imported on first use."""
