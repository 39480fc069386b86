"""The methods that choicebo is measured against."""
