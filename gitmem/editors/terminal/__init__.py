"""What the terminal agents have in common: one layout of hooks, of their input and of their answers."""
