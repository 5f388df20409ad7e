"""An author's tools: start a lab, freeze it, prove it, and hand it out."""
