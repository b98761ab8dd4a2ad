"""Made-up later formats, so that there is something to migrate to."""

from contextlib import contextmanager
from unittest.mock import patch

from tabard.store import migrations, model


def _next_era(collection, document):
    if collection == "state" and (era := document["cells"].get("era")):
        return {**document, "cells": {**document["cells"], "era": {**era, "value": era["value"] + 1}}}
    return document


@contextmanager
def later_format(version):
    steps = dict.fromkeys(range(model.FORMAT, version), _next_era)
    with patch.dict(migrations.STEPS, steps), patch.object(model, "FORMAT", version):
        yield
