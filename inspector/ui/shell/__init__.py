"""The main window and its frame: menus, bars, the palette and the welcome page."""
