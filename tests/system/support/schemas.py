"""Checks messages against protocol/schemas."""

import functools
import json

import jsonschema

from harness import ROOT

FOLDER = ROOT / "protocol/schemas"


@functools.cache
def validator(name):
    """For "detections", "frame", "status", "request" or "reply"."""
    store = {path.as_uri(): json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
    address = (FOLDER / f"{name}.json").as_uri()
    jsonschema.Draft202012Validator.check_schema(store[address])
    return jsonschema.Draft202012Validator(
        store[address], resolver=jsonschema.RefResolver(address, store[address], store))


def check(name, message):
    validator(name).validate(message)
    return message
