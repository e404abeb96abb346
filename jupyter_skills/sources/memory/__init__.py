"""The memory files of a workspace, and the files that they import."""
