"""The one-factor model of Dicker and Foster, and its risk."""
