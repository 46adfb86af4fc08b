"""Running recorded cells again, on their recorded results."""
