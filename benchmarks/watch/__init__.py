"""Watch on simulated production: what it sees, what its corrections gain, and how long it takes."""
