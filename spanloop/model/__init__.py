"""The boundary model: encoder, lattice, training and inference. The only package that imports torch."""
