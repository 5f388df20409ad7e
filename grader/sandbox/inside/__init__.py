"""What runs in the processes that the sandbox starts. It needs only Python 3.9."""
