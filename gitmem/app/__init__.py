"""The operations that every front calls. Each owns its locking, refreshing and pushing."""
