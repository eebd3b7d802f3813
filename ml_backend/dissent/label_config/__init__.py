"""Reading a label config.

The SDK's `LabelInterface` drops nesting and gives no scale for ratings or numbers, so this reads
the XML itself.
"""
