"""A remote that holds only git bundles, encrypted with age."""
