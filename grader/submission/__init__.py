"""From whatever a student handed in to source text, and from that to where each task lives."""
