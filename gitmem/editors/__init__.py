"""Everything that is particular to an editor. `protocol` says what an editor provides, and `registry` lists them."""
