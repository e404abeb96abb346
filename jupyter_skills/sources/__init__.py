"""Where files are kept: folders, stores and memory."""
