"""The loop: pull from Label Studio, plan, publish."""
