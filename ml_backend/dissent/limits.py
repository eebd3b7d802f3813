"""The largest inputs that Dissent takes. Each lies well above what real projects bring."""

LARGEST_ID = 2**31 - 1
MOST_VOTES = 100
"""For one task."""
MOST_COUNTED_VOTES = 10_000_000
"""In a table of counts, which is far smaller than the votes that it stands for."""
MOST_LABELS = 20_000
"""In a label config's control."""
MOST_QUESTIONS = 50
"""That votes are spent on."""

LARGEST_FILE, MOST_PIXELS, FETCH_SECONDS = 50 * 10**6, 50 * 10**6, 30
"""Of one image, recording or text that is fetched by its address."""
TOO_LARGE = f"it is larger than {LARGEST_FILE // 10**6} MB"

LONGEST_TEXT = 2_000_000
"""Characters in one field of a task."""
DEEPEST = 100
"""Levels of a JSON body, a task's data or a label config."""
FORM_BYTES = 2**16
BODY_BYTES = {"predict": 2**28, "webhook": 2**21, "setup": 2**21, "profiles": 2**24}
BODY_BYTES |= {"known-answers": 2**24, "decisions": 2**22, "decision": 2**22}
"""By a route's last word. Any other route takes `FORM_BYTES`."""
MOST_BRACKETS = 2_000_000
"""Lists and objects in a JSON body. Read, an empty one takes some 25 times its size."""
MOST_MODELS = 50
"""Of whose pre-labels are read."""
LARGEST_UPLOAD, LARGEST_ARCHIVE, MOST_FILES_OF_VOTES = 64 * 10**6, 500 * 10**6, 200_000
"""Bytes of votes that the dashboard takes, bytes in a ZIP file, and files in a folder."""
BODY_BYTES["files"] = LARGEST_UPLOAD
