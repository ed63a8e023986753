"""Each objective's loss and step, on named blocks of rows. Training and `Model.loss` both build on these."""
