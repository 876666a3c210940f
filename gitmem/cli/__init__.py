"""The command line: parse a request, call the core, present the answer."""
