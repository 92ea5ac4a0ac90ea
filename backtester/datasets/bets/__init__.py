"""Lists of bets: a tipster's record, a spreadsheet or an exchange's statement."""
