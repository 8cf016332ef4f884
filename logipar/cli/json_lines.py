"""What the monitor shows anywhere but on a terminal."""

import json

from logipar.monitor.log.chain import Record
from logipar.monitor.recorder import Recorder


class JsonLines:
    """Prints each event and each status as a line of JSON."""

    def show_event(self, event: Record) -> None:
        print(json.dumps(event), flush=True)

    def show_moment(self, recorder: Recorder) -> None:
        """The status lines say enough."""
