"""The timeline: a flat table that draws its own tree."""
