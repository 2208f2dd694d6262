"""As call_on_cue.cc, with the Python client."""

import sys

import nsnt

with nsnt.Client(sys.argv[1]) as client:
    for _ in sys.stdin:
        try:
            client.predict("step", {"x": 59, "colour": "red"})
            print("ok", flush=True)
        except nsnt.NsntError as error:
            print(repr(error), flush=True)
