"""Data models, events and errors. No I/O."""
