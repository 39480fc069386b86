"""The generated classes of the stored format."""
