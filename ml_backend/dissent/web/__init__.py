"""The Flask app: the routes that Label Studio calls, the dashboard, and its JSON API."""
