"""The documents behind the dashboard's pages and the JSON API."""
