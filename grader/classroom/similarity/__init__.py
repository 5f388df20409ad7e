"""Finding submissions that share uncommon code."""
