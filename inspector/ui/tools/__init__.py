"""The configured tools: their catalog and their set-up."""
