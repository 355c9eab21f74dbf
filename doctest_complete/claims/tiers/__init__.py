"""What a prompt says before any code is written: its tier, and what has to be assumed."""
