"""Making a command work as a skill writes it.

`syntax` reads shell text, and `locator` says which skill's file a path in it means. `builder` makes
a `Command` of that, with the `plugins` and the `loans` of files that it needs.
"""
