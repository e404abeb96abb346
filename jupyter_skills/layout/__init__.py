"""Where a repository keeps its skills, for a workspace that names no sources."""
