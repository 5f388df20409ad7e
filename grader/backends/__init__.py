"""One back end for each language. Each runs submissions in the sandbox, as a `Session`."""
