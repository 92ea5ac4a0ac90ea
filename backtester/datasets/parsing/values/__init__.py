"""From a table's text to dates, scores and prices."""
