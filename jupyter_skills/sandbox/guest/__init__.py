"""The program that is copied into every sandbox.

It may run on another machine and an older Python, so it imports only the standard library, and
its own modules by relative name.
"""
