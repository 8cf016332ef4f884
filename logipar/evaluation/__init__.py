"""Measures of a model, and the checks behind `verify`."""
