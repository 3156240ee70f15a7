"""Shareable files of a run. Each is rendered from an `ExportView`, and calls no model."""
