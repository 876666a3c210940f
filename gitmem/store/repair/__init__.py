"""Finding and mending damage to the repository, after a power cut or on a failing disk."""
