"""Scripts: the selected cell's, and the user's own."""
