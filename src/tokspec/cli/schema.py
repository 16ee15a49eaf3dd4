import tokspec
from tokspec.cli import common


def command() -> None:
    """Print the JSON Schema of a spec, for editors."""
    common.print_json(tokspec.schema())
