"""The stance chart and the entity graph as SVG."""
