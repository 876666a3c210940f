"""Entities and typed links, derived into the search index. `view.graph_of` is the way in."""
