"""Which of a daemon's detectors look for a subscriber's labels.

An empty list from any other detector says nothing about those labels, and must not pass for an empty room.
"""

import difflib
import warnings

from .messages import Json, Update

# A new subscriber is sent the last status, which may be from before a lesson. The next one settles it.
MISSING_FOR_S = 0.5

_DETECTORS_OF_KIND = {"object": {"objects", "parts", "world"}, "furniture": {"furniture", "world"}}


class LabelWarning(UserWarning):
    """Nothing looks for one of a subscriber's labels: it is mistyped, not yet taught, or switched off."""


class LabelSearch:
    def __init__(self, labels: set[str], chosen: set[str]) -> None:
        self._labels, self._chosen = labels, chosen
        self._listed = set(chosen) if len(chosen) == 1 else set()  # by the daemon's status
        self._sighted: set[str] = set()  # have reported one of the labels
        self._plays_stored = False
        self._missing: set[str] = set()
        self._missing_since_s = 0.0
        self.complaint = ""

    def take_status(self, status: Json) -> None:
        running = status["detectors"]
        self._plays_stored = not running  # its models say nothing of the messages that it replays
        if self._plays_stored:
            self._listed, self.complaint = set(), ""
            return
        sought = {model["label"]: _DETECTORS_OF_KIND.get(model["kind"], self._chosen) & self._chosen
                  for model in status["models"] if model["active"]}
        if "unknown" in running:
            sought["unknown"] = {"unknown", "world"} & self._chosen
        self._listed = {detector for label in self._labels for detector in sought.get(label, ())}
        self._sighted.clear()
        # Until it has searched, it may still be loading its models.
        has_searched = any(detector["messages"] for detector in running.values())
        missing = {label for label in self._labels if has_searched and not sought.get(label)}
        if missing != self._missing:
            self._missing, self._missing_since_s, self.complaint = missing, status["uptime_s"], ""
        elif missing and not self.complaint and status["uptime_s"] - self._missing_since_s >= MISSING_FOR_S:
            self._complain([label for label, detectors in sought.items() if detectors])

    def covers(self, update: Update) -> bool:
        """Whether an update, with other labels already left out, says anything about the labels."""
        if update.detections:
            self._sighted.add(update.detector)
        if self._plays_stored and not self._sighted:
            return True
        return update.detector in self._listed or update.detector in self._sighted

    def _complain(self, known: list[str]) -> None:
        missing = sorted(self._missing)
        near = difflib.get_close_matches(missing[0].lower(), known, 1)
        advice = f"did you mean {near[0]!r}?" if near else "`kinectctl models` lists the labels"
        self.complaint = f"no chosen detector looks for {', '.join(map(repr, missing))}; {advice}"
        warnings.warn(self.complaint, LabelWarning)
