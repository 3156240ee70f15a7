"""Scoring lists of objections against those that real announcements drew."""
