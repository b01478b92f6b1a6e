"""What the procedures that build a linear or logistic model share."""
