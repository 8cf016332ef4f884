"""Learning: rules from facts, and facts from cameras."""
