"""Bringing records into a project: all of them or none."""
