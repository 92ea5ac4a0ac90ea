"""scikit-learn estimators and the genetic algorithm, on plain arrays."""
