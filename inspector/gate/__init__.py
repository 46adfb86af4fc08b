"""What every live call must pass."""
