"""File formats: the study file, JSON Lines, spreadsheets, and the output of a trial's program."""
