"""The kernel's half of the JupyterLab sidebar, whose other half is in `labextension/`."""
