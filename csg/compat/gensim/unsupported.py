"""The error for arguments that csg cannot honour."""


def refuse(**is_given: object) -> None:
    """Each keyword names an argument, and is true if the caller moved it from gensim's default."""
    if names := [name for name, given in is_given.items() if given]:
        raise NotImplementedError(f"csg cannot honour gensim's {', '.join(names)}; leave it at its default")
