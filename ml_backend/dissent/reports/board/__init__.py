"""What the dashboard, its JSON API and the one-file report show, as plain values."""
