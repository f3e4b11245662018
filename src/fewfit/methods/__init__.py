"""The methods, as pure functions on small problems, and the engine that runs them over folds."""
