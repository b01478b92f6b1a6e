"""How a model would do on new patients, for every family that can say."""
