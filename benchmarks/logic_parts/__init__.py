"""What benchmarks/logic.py is made of: its tasks and its data."""
