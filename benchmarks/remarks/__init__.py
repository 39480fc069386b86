"""What a judge's remarks save."""
