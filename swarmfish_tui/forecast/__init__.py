"""Polls, the crowd, comparisons, ensembles and backtests."""
