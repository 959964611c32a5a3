"""Spanloop turns text into labelled entities and a trained model."""
