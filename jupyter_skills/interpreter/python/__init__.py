"""Python entrypoints, which are loaded from source into the calling process."""
