"""Typed, journalled model calls for every provider."""
