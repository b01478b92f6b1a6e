"""The lasso and elastic net, with the conventions of glmnet (Friedman, Hastie & Tibshirani 2010)."""
