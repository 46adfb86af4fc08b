"""What is worked out from a session, and kept to save doing that again: rebuilds, reviews and verifications."""
