"""What an Ask does: it plans the parts, and then picks and orders the comparisons."""
