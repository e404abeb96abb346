"""What a page can ask of the kernel, in one module for each subject.

A call is a function that is marked `@call` or `@query`. Its first parameter is the `WorkspaceView`.
The page gives the others by name, and they are checked against their annotations. The TypeScript
types are generated from the same annotations. Every module here is imported for the first call,
so anything heavy is imported inside a function.
"""
