"""Help with writing a script: completion, diagnostics, formatting and examples. A run needs none of it."""
