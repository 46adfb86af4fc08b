"""Tools' JSON schemas: as TypeScript for the model, and as checks of arguments."""
