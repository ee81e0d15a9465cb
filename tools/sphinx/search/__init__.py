"""The search page, which ranks sections instead of pages."""
