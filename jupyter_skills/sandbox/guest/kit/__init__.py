"""The programs that run beside a script, and not in the guest itself."""
