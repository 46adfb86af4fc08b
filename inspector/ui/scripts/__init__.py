"""Code on the screen, and the selected cell's script."""
