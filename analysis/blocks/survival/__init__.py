"""Tables, figures and checks of times to an event."""
