"""What is particular to each agent's command line: how to run it with no tools, hooks, saved chat or API key."""
