"""Rebuild soulgit/judge/model.json from the text in this folder.

    python training/train.py [--folds]

Logistic regressions on one set of features find a statement's force and its stakes.
"""

import argparse
import json
import random
import tomllib
from collections import Counter
from pathlib import Path

from soulgit.judge.features import features, stem, tokens

HERE = Path(__file__).parent
MODEL = HERE.parent / "soulgit" / "judge" / "model.json"

FORCES = ["describes", "advises", "binds", "permits"]
# For each label, its force and whether much is at stake. A fact says nothing about stakes.
LABELS = {
    "fact": ("describes", None),
    "advice": ("advises", False),
    "rule": ("binds", False),
    "guard": ("binds", True),
    "leave": ("permits", False),
    "grant": ("permits", True),
}
ACTS_PER_FRAME = 14
# Lines that were put together count for less than lines that were written.
FRAME_WEIGHT = 0.2
PADDED_WEIGHT = 0.3
# Words get less room than concepts, so that the model leans on what carries over to words that it has not seen.
WORD_SCALE = 0.6
PAIR_SCALE = 0.6
STRENGTH = 8
# Beside concepts, words learn too little to correct them. So a model of words alone is added to the full one.
SHARE = 0.7
WORDS_SHARE = 0.4
WORDS_STRENGTH = 40
SMALLEST_WEIGHT = 0.45


def listed(path):
    """The lines of a file, each with the `[heading]` above it."""
    heading = None
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("[") and line.endswith("]") and line[1:-1].replace(" ", "").isalpha():
            heading = line[1:-1]
        elif line and not line.startswith("# "):
            yield heading, line


def concepts():
    found = {}
    for names, line in listed(HERE / "concepts.txt"):
        for phrase in line.split(", "):
            words = tokens(phrase)
            stems = [stem(word) for word in words]
            key = f"={words[0]}" if phrase.startswith("=") and len(words) == 1 else " ".join(stems)
            found[key] = " ".join(dict.fromkeys([*found.get(key, "").split(), *names.split()]))
            for length in range(1, len(stems)):
                found.setdefault(" ".join(stems[:length]), "")
    return found


def written():
    return [(text, label) for path in sorted(HERE.glob("text/*.txt")) for label, text in listed(path)]


def framed():
    chance = random.Random(0)
    for language in tomllib.loads((HERE / "text" / "frames.toml").read_text("utf-8")).values():
        kinds = [language.get(kind, "").strip().replace("\n", "; ").split("; ") for kind in ("risky", "routine")]
        for labels, frames in language["frames"].items():
            for label, acts in zip(labels.split(), kinds, strict=False):
                for frame in frames:
                    yield from (
                        (frame.format(act), label)
                        for act in chance.sample(acts, min(len(acts), max(ACTS_PER_FRAME, len(acts) // 3)))
                    )


def padded(lines):
    """Each line again, joined to one that says nothing grave. Real rules come with labels, reasons and asides."""
    chance = random.Random(0)
    neutral = {True: [], False: []}
    for text, label in lines:
        if label in ("fact", "advice"):
            neutral[text.isascii()].append((text, label))
    for text, label in lines:
        other, its_label = chance.choice(neutral[text.isascii()])
        both = chance.sample([text.rstrip(".。"), other.rstrip(".。")], 2)
        yield chance.choice([" — ", "; ", ": "]).join(both), its_label if label == "fact" else label


def scale(name):
    if "<" not in name:
        return WORD_SCALE
    return PAIR_SCALE if " " in name else 1.0


def fit(lines, known):
    """For each feature, its weight for each force and for the stakes. The empty name holds the intercepts."""
    import numpy
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    rows = [(*line, 1.0) for line in lines] + [(*line, FRAME_WEIGHT) for line in framed()]
    rows += [(*line, PADDED_WEIGHT) for line in padded(lines)]
    found = [features(text, known)[0] for text, _, _ in rows]
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {name: scale(name) / len(group) ** 0.5 for group in groups for name in group} for groups in found
    )
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")

    names = vectorizer.feature_names_
    forces = [FORCES.index(LABELS[label][0]) for _, label, _ in rows]
    stakes = [LABELS[label][1] for _, label, _ in rows]

    def regress(columns, strength, targets):
        """A row for each class: the intercept, then a weight for every feature."""
        used = [at for at, target in enumerate(targets) if target is not None]
        model = LogisticRegression(C=strength, max_iter=500)
        model.fit(matrix[used][:, columns], [targets[at] for at in used], [rows[at][2] for at in used])
        weights = numpy.zeros((len(model.coef_), len(names)))
        weights[:, columns] = model.coef_ * [scale(names[at]) for at in columns]
        return numpy.column_stack([model.intercept_, weights])

    every = list(range(len(names)))
    words = [at for at in every if "<" not in names[at]]
    table = 0
    for columns, strength, share in ((every, STRENGTH, SHARE), (words, WORDS_STRENGTH, WORDS_SHARE)):
        table += share * numpy.vstack([regress(columns, strength, targets) for targets in (forces, stakes)])
    return {
        name: [round(100 * weight) for weight in row]
        for name, row in zip(["", *names], table.T, strict=True)
        if not name or abs(row).max() >= SMALLEST_WEIGHT
    }


def cross_validate(lines, known, folds=3):
    from soulgit.judge.model import Model

    outcomes = Counter()
    for fold in range(folds):
        model = Model(known, fit([line for at, line in enumerate(lines) if at % folds != fold], known))
        for text, label in lines[fold::folds]:
            found = model.weigh(text)
            outcomes[label, "all"] += 1
            outcomes[label, "guard"] += found.guards >= 0.5
            outcomes[label, "grant"] += found.grants >= 0.5
            outcomes[label, "fact"] += found.describes >= 0.5
    for label in LABELS:
        shares = (
            f"{kind} {outcomes[label, kind] / outcomes[label, 'all']:4.0%}" for kind in ("guard", "grant", "fact")
        )
        print(f"{outcomes[label, 'all']:5} {label:7} read as:", *shares, sep="  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folds", action="store_true", help="cross-validate on the text, and write nothing")
    lines, known = written(), concepts()
    if parser.parse_args().folds:
        cross_validate(lines, known)
        return
    weights = fit(lines, known)
    text = json.dumps({"concepts": known, "weights": weights}, ensure_ascii=False, separators=(",", ":"))
    MODEL.write_text(text.replace("],", "],\n") + "\n", "utf-8")
    print(f"{len(lines):,} lines, {len(weights):,} features, {MODEL.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
