"""Agreement coefficients for ragged votes, each with a 95% interval over tasks."""
