"""Finds the GEMMs of a Hugging Face model by running it without its weights."""

import os
import sys
from importlib.util import find_spec

LACKS_PACKAGE = 3  # the exit status, on which gemmsmith tries another Python

os.environ["HF_HUB_OFFLINE"] = "1"
if find_spec("torch") is None or find_spec("transformers") is None:
    print(f"Python's transformers would read it exactly: {sys.executable} -m pip install torch transformers",
          file=sys.stderr)
    sys.exit(LACKS_PACKAGE)
