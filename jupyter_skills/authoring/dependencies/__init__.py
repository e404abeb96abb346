"""What a skill's code needs, against what it declares and what is here. Nothing is run.

`uses` finds the imports and the programs in a file, `needs` says which are missing, and `declaring`
adds packages to the skill's files.
"""
