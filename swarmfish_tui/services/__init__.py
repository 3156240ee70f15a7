"""The use cases. Each takes a context from `runtime`, never a facade."""
