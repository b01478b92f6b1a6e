"""Tables, figures and checks that several procedures share."""
