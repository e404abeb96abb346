"""Finds what is wrong with skills, and repairs what is safe to. It runs none of their code."""
