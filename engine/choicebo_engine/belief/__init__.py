"""What the fitted models say of any recipe or part, as joint samples. All else reads them here."""
