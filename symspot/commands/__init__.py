"""The commands, a module for each group. They import what they need when run, so that help is instant."""
