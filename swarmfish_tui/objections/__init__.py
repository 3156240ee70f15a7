"""Listing the objections to a draft, and matching posts and real reactions to that list."""
