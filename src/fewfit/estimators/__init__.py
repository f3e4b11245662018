"""Thin scikit-learn classes: validate input, call a method, store the result."""
