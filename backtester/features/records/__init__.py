"""Features of the two sides' records: which matches, what is counted, and how it is summed up."""
