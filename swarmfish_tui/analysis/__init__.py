"""Queries, metrics, search and the citation check. Nothing here calls a chat model."""
