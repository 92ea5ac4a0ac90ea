"""The backtest command. Modules here import heavy code inside their commands, to start fast."""
