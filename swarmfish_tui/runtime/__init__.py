"""The state that a process shares between use cases: contexts, settings and permissions."""
