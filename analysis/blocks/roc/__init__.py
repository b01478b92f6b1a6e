"""What the analyses that draw ROC curves share: a model's risks, or a raw measurement."""
