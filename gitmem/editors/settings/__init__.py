"""Changes an editor's settings files in place, so that every other setting and comment is kept."""
