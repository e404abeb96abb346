"""What only nono needs: a filter of system calls, its broker, and a home for shared memory."""
