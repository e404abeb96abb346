"""The verbs that need a kernel, in the form of `jupyter_skills.commands.verbs`.

One that shows a widget displays it itself, and may return None.
"""
