"""Other libraries' interfaces, translated to csg."""
