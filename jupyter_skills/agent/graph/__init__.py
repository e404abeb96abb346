"""Building an agent's graph: its middleware, its files and its tools."""
