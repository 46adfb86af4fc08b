"""Small widgets and dialogs that any part of the window may use."""
