"""What all editors share, and the one that needs no model."""
