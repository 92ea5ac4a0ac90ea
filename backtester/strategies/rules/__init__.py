"""Rules: strategies that are written as a line of text, like `back home if odds_home < 2`."""
