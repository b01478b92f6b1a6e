"""Linear and logistic models with random effects."""
