"""The main window: its state, its menus, and the services that features build on."""
