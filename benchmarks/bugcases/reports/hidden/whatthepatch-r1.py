import base64
import random
import string
import zlib

import pytest
import whatthepatch

LENGTH_LETTERS = " " + string.ascii_uppercase + string.ascii_lowercase


def literal(content):
    packed = zlib.compress(content, 0)
    pieces = [packed[start : start + 52] for start in range(0, len(packed), 52)]
    lines = [LENGTH_LETTERS[len(p)] + base64.b85encode(p, pad=True).decode() for p in pieces]
    return "\n".join([f"literal {len(content)}", *lines, "", ""])


# Storing adds 11 bytes, so 42 to 45 bytes leave 1 to 4 for the last line.
@pytest.mark.parametrize(("old_size", "new_size"), [(20, 42), (45, 20), (43, 148), (30, 46)])
def test_both_sides_are_decoded_however_short_their_last_line(old_size, new_size):
    old, new = (random.Random(size).randbytes(size) for size in (old_size, new_size))
    header = f"diff --git a/f b/f\nindex {'a' * 40}..{'b' * 40} 100644\nGIT binary patch\n"
    (diff,) = whatthepatch.parse_patch(header + literal(new) + literal(old) + "--")
    assert (diff.changes[0].line, diff.changes[1].hunk) == (new, old)
