"""ipywidgets, for front ends without the sidebar and for settling a request in its cell."""
