"""Mending a damaged store: `recover` notices damage, and `salvage` rebuilds a branch from its `remains`."""
