import re
import xml.etree.ElementTree as ET

import pytest
import uppaalpy

from lyapnav.routines.drawing import to_svg
from lyapnav.routines.learner import learn
from lyapnav.routines.model import Event, Model, Settings
from lyapnav.routines.uppaal import to_uppaal

LABELS = ["a-b", "a b", "a_b_2", "clock", "<script>&", "猫", "犬", "*/ x;\n//", "\x01", "1st", "start"]
NAME = r"[A-Za-z]+_\w*"
GRAMMAR = {
    "invariant": r"cl <= \d+",
    "select": rf"{NAME} : int\[\d+,\d+\](, {NAME} : int\[\d+,\d+\])*",
    "guard": rf"((cl [<>]= \d+|\({NAME} == \d+( \|\| {NAME} == \d+)*\))( && |$))+",
    "synchronisation": rf"{NAME}!",
    "assignment": rf"((cl|{NAME}) = (\d+|{NAME})(, |$))+",
    "comments": r".+",
}


@pytest.fixture
def awkward():
    rows = [(run, motion, actor) for run in "12" for motion in LABELS[int(run) :] + LABELS for actor in ("int", "<b>")]
    events = [Event(0.37 * k, motion, actor, run, {"x y": k % 7 - 3.5}) for k, (run, motion, actor) in enumerate(rows)]
    return learn(events, Model(Settings(waits=("clock",))))


def test_the_export_obeys_uppaals_rules_whatever_the_labels(awkward):
    root = ET.fromstring(to_uppaal(awkward, ['E<> int."a b" and "<b>".clock > 1']).encode())
    assert [child.tag for child in root] == ["declaration", "template", "template", "system", "queries"]
    declared = re.findall(rf"^(?:broadcast chan|int\[0,\d+\]) ({NAME})(?: = \d+)?;", root[0].text, re.M)
    assert len(set(declared)) == len(root[0].text.splitlines()) - 1
    ids = [location.get("id") for location in root.iter("location")]
    assert len(set(ids)) == len(ids) and {e.get("ref") for e in root.iter() if e.get("ref")} <= set(ids)
    for template in root.iter("template"):
        assert re.fullmatch("name declaration (location )+init (transition )+", "".join(f"{c.tag} " for c in template))
        names = [location.findtext("name") for location in template.iter("location")]
        assert len({*names, *declared}) == len(names) + len(declared)
        assert all(re.fullmatch(NAME, name, re.ASCII) for name in names)
    for label in root.iter("label"):
        assert re.fullmatch(GRAMMAR[label.get("kind")], label.text, re.ASCII)
        assert set(re.findall(r"\b(?:at|to|v)_\w+", label.text)) <= set(declared)
        assert all(re.fullmatch(r"-?\d+", label.get(axis)) for axis in "xy")


def test_bounds_are_rounded_outward():
    model = learn([Event(0, "a"), Event(1, "b"), Event(1.25, "a")], Model(Settings(early=0, late=0)))
    assert "cl &gt;= 2 &amp;&amp; cl &lt;= 3" in to_uppaal(model)


def test_uppaal_py_loads_the_export(awkward, theatre, tmp_path):
    for model in (awkward, theatre):
        (path := tmp_path / "model.xml").write_text(to_uppaal(model), "utf-8")
        assert len(uppaalpy.NTA.from_xml(str(path)).templates) == 2


def test_labels_stay_text_in_the_drawing(awkward):
    root = ET.fromstring(to_svg(awkward))
    assert {"<script>&", "<b>", "猫"} <= set(root.itertext())
    assert {e.tag.partition("}")[2] for e in root.iter()} == {"svg", "rect", "g", "text", "circle", "path", "polygon"}
