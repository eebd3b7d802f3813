"""Which task gets the next vote, and from whom. Nothing here reads or writes."""
