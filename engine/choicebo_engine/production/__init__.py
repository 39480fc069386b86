"""Production of the reference's recipe: whether it has drifted, and how to correct it."""
