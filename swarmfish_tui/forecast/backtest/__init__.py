"""Scoring of a model against the answers of real people."""
