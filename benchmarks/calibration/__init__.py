"""Whether the chances that a user is shown come true at the stated rate."""
