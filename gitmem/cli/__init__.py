"""The command line. Each command parses its options, calls an operation of `gitmem.app` and prints the result."""
