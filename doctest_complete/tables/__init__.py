"""Tables, arrays and the steps that work on them: what they hold, and what a step did."""
