"""Tasks, votes and scales: what every other folder speaks of."""
