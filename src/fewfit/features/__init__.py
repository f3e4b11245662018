"""Feature makers."""
