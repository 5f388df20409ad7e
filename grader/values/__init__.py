"""Values as plain data: the form in which they rest in fixtures and cross to and from a worker.

A frozen value is made of None, numbers, strings, lists and dicts. An array is its dtype, its shape
and its bytes, so it loads on every numpy. Thawing never runs code that came with the data.
"""
