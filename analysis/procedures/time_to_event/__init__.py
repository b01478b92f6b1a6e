"""The menu “Time to an event”."""
