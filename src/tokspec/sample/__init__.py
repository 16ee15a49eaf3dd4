"""Short model-written texts that come with tokspec. They show a tendency, and are no benchmark.

`compare` measures them if it is given no text, and `adapt` shows how many of them get other ids.
"""

from pathlib import Path

LANGUAGES = Path(__file__).parent / "languages"  # The same twelve sentences in each file.
CODE = Path(__file__).parent / "code.txt"
