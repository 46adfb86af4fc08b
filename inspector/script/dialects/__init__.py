"""The other forms of code mode, each as a difference from Codex's: source shapes, names and globals."""
