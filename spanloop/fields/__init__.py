"""Fields: one answer for each document, learnt from known values."""
