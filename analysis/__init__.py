"""Turns fabricsim's result files into pictures. It never simulates."""
