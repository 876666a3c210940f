"""What a project's own docs and commit messages say. It goes into the index alone, never into memory."""
