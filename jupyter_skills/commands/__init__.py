"""The verbs and their views, for `%skills` and `jupyter skills` alike."""
