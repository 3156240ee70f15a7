"""Lessons from earlier simulations: their store and their access rule."""
