"""Everything that needs IPython: magics, import syntax, completion, the sidebar and widgets."""
