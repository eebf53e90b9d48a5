"""With atheris installed: `python -m tests.stress.fuzz soul|trailers|evidence CORPUS -max_total_time=600`."""

import sys
from functools import partial
from pathlib import Path

import atheris

# Tracing the flags' word lists would cost most of the time, and they parse nothing.
with atheris.instrument_imports(include=["soulgit"], exclude=["soulgit.judge.flags"]):
    import soulgit.soul.cautions  # noqa: F401 (`validate` would import it untraced)
    from tests.stress.targets import SEEDS, survives

if __name__ == "__main__":
    name, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup([sys.argv[0], f"-artifact_prefix={corpus}-", "-max_len=1024", *sys.argv[2:]], partial(survives, name))
    atheris.Fuzz()
