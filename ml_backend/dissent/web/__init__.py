"""The Flask app that Label Studio calls."""
