"""What the system tests are built from."""
