"""The live page of `backtest explore`, on which a rule is built by dragging."""
