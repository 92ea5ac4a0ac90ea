"""Terminal tables and charts, HTML, JSON and CSV."""
