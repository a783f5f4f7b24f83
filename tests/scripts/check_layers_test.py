"""scripts/check_layers.py on small made-up trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
SOUND = {"CMakeLists.txt": "set(layers a b c d)", "a/a.hpp": "#include <vector>\n", "b/include/api/b.hpp": "\n",
         "c/c.hpp": '#include "api/b.hpp"\n', "d/d.cpp": '#include "a/a.hpp"\n', "tests/helper.hpp": ""}


def check(changes):
    with tempfile.TemporaryDirectory() as root:
        for name, text in {**SOUND, **changes}.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        finished = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)
    return finished.returncode, finished.stdout.strip()


class CheckLayers(unittest.TestCase):
    def test_a_sound_tree(self):
        self.assertEqual(check({}), (0, "The layers hold: a 25%, b 25%, c 25%, d 25%"))

    def test_each_way_to_include_a_later_folder(self):
        for included, owner in ('"c/c.hpp"', "c"), ("<api/b.hpp>", "b"), ('"../c/c.hpp"', "c"), \
                               ('"tests/helper.hpp"', "tests"):
            self.assertEqual(check({"a/a.hpp": f"#include {included}\n"}),
                             (1, f"a/a.hpp:1: a must not include {owner}, a later folder"))

    def test_a_folder_that_is_too_large(self):
        self.assertEqual(check({"d/more.cpp": "\n"}), (1, "d holds 40% of the C++; split it"))


if __name__ == "__main__":
    unittest.main()
