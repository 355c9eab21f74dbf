"""Run the claims on a candidate, and say what that amounts to."""
