"""What the process does once, before and behind the start page."""
