"""A name that libraries such as spec2vec import for their annotations."""


class BaseTopicModel:
    """csg has no topic models."""
