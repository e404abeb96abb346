"""Where the record of unseen code lies. The import guard asks this before it loads the record."""

import os


def record_path() -> str:
    """Where this machine keeps its record of unseen code."""
    from jupyter_core.paths import jupyter_data_dir

    return os.path.join(jupyter_data_dir(), "jupyter-skills", "trust.sqlite")
