"""What students run on their own computers, beyond one plain check."""
