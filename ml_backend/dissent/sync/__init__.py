"""Keeping a project in step with Label Studio: pull, plan, publish."""
