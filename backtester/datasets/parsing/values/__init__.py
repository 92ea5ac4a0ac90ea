"""From a table's text to dates, numbers, seasons and team names."""
