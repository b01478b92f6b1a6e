"""What the descriptive procedures share."""
