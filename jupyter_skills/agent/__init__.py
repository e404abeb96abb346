"""The workspace's Deep Agent: its assembly, its runs, and what it is told."""
