"""What the alignment and the classification of curves share."""
