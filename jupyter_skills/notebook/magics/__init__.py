"""One module for each magic, imported when the magic is first used.

Each defines `run(shell, line)`, or `run(shell, line, cell)` for a cell magic.
"""
