"""Text that travelled from a call's result into a later call's argument. docs/review.md has the method."""
