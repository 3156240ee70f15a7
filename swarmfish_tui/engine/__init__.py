"""The context that casting, rounds, forecasts and reports share."""
