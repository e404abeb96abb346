"""Running a skill's code where it can do no harm.

`manager` hands out sandboxes, which are `local` or `remote`. Each holds a `mirror` of some skills
and a copy of `guest/`, the program that runs commands there and holds them to their limits.
A `preparation` gives a command the `environments` that its scripts declare.
`scripts` serves the author; `backend` and `middleware` serve the agent.
"""
