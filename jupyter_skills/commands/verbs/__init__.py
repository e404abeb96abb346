"""One module for each verb, named after it.

A module's docstring is the verb's help. It defines `run(workspace, args)`, which returns a
`Result`, and `configure(parser)` if it takes arguments. All are imported for `--help`, so
anything heavy is imported inside `run`.
"""
