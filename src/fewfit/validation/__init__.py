"""Measuring and comparing models on held-out samples."""
