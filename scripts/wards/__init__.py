"""Rendered wards with exact labels, from a seed. For a sheet of them, run: python -m scripts.wards"""
