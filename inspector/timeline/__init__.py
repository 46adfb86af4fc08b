"""The events and records that every other package speaks. Imports nothing of ours."""
