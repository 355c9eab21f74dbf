"""What code is tried against: examples, drafts, inputs and tiers, and how outcomes are judged."""
