"""A script's parameters: the keys of the store that its first JSDoc comment declares."""
