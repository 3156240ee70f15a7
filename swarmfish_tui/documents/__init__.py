"""Extracting text from files and web pages."""
