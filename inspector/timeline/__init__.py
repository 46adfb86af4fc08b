"""The events and records that every other package speaks. Imports only our errors."""
