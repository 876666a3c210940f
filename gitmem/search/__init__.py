"""Search over a project's index, by words and, where there is an embedding model, by meaning.

`find.search` is the entry point. `matching` looks up the query's words, `signals` scores each item, `memories`
adjusts for what is known of a memory, and `ranking` puts those steps in order.
"""
