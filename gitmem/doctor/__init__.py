"""Finding what is wrong, and mending it. `recovery` runs before every command; the checks run on request."""
