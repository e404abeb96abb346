"""The packages that a skill declares, installed once into the user's cache folder.

`declarations` and `locks` read what a skill asks for. `uv` and `npm` install it into a folder of
the `cache`, for the Python of a `target`. `activation` offers such a folder to the kernel.
"""

from jupyter_skills.sandbox.environments.builder import Environments

__all__ = ["Environments"]
