"""Pages over the data of `analysis`. Their scripts draw tokens, and never make any."""
