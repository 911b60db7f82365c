"""Timers, alarms, reminders and whatever else waits for its time."""
