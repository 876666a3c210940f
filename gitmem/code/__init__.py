"""How memory follows the code: what a turn changed, what a memory is about, and whether that is checked out."""
