"""What calls send off the machine: where it goes, and the secrets among it."""
