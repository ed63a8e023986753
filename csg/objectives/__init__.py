"""Each objective's loss and step, on plain arrays. Training and `Model.loss` both build on these."""
