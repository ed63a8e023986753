"""File handling shared by corpora, vectors, models and checkpoints."""
