"""The files that a student gets: notebooks without solutions, and the reference pages."""
