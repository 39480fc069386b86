"""What the engine and the server cost in time and memory."""
