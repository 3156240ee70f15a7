"""The audience's past comments: reading, redaction, storage and retrieval."""
