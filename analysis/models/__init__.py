"""The model layer: families, the spec that names a model, and the one way to fit it."""
