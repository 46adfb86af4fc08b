"""The sessions in which this process runs cells, and what waits for the user in them."""
