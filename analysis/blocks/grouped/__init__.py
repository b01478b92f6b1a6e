"""What the analyses of grouped rows share."""
