"""Handing skills on and taking them in: pack, install, fork and publish."""
