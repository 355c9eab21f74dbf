"""Whether a candidate passed, whether it did so honestly, and the words for a failure."""
