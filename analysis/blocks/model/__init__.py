"""What linear, logistic, mixed and GEE models share: options, tables, sentences, contrasts and predictions."""
