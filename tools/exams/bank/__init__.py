"""The templates: one module for each chapter, named chapter_NN."""
