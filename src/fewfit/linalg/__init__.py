"""The only code that passes over all of X."""
