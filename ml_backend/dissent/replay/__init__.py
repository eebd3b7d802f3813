"""What a budget would buy: replayed on recorded votes, or planned on simulated ones."""
