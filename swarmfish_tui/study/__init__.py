"""Multi-stage studies."""
