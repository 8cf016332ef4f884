"""Live cameras to alarms that carry their reasons, and the log from which an auditor derives them again."""
