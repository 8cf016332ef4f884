import pytest

from logipar import RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("pl", "rail_down, not(caregiver)]", "rail_down, caregiver]"),
        ("pl", "unattended_exit, 4.0)", "unattended_exit, 4.0001)"),
        ("pl", "fact_prior(caregiver, 0.25)", "fact_prior(caregiver, 0.3)"),
        ("pl", "Score > Lead", "Score < Lead"),
        ("pl", '"the bed rail is down"', '"the bed rail is up"'),
        ("pl", "% and  the bed rail is down", "% and  the bed rail is up"),
        ("pl", "% then Unattended bed exit +2", "% then Unattended bed exit +1"),
        ("pl", "kb_state(resting).", "kb_state(resting)"),
        ("pl", "% fingerprint: ", "% fingerprint: 0"),
        ("plp", "holds(rail_down), \\+holds(caregiver)", "holds(rail_down), holds(caregiver)"),
        ("plp", "+ 4.0*", "+ 4.001*"),
        ("plp", "fact_prior(caregiver, 0.25)", "fact_prior(caregiver, 0.3)"),
    ],
)
def test_a_tampered_knowledge_base_is_caught(bed_exit, tmp_path, suffix, old, new):
    text = symbolic.export_rules(bed_exit, {"pl": "prolog", "plp": "problog"}[suffix])
    file = tmp_path / f"it's $é.{suffix}"
    file.write_text(text)
    assert symbolic.check_knowledge_base(bed_exit, file).ok
    file.write_text(text.replace(old, new))
    result = symbolic.check_knowledge_base(bed_exit, file).engines[str(file)]
    assert result.ran and not result.ok


@pytest.mark.parametrize(
    ("left_out", "is_accepted"),
    [("excludes(not(had_38), had_39).", True), ("excludes(not(had_38), over_38).", False)],
)
def test_a_file_may_lack_only_the_exclusions_that_earlier_releases_did_not_derive(tmp_path, left_out, is_accepted):
    facts = [Fact(f"over_{limit}", column="Heat", above=limit) for limit in (38, 39)]
    facts += [Fact(f"had_{limit}", recently=f"over_{limit}", seconds=5) for limit in (38, 39)]
    rules = RuleSet(states=[State("a"), State("b")], facts=facts, rules=[Rule("r", when=["had_39"], weights={"b": 1})])
    text = symbolic.export_rules(rules)
    assert left_out in text
    (tmp_path / "kb.pl").write_text(text.replace(left_out, ""))
    assert symbolic.check_knowledge_base(rules, tmp_path / "kb.pl").ok == is_accepted


@pytest.mark.parametrize(
    ("suffix", "endless"), [("pl", ":- repeat, fail."), ("plp", "n(X) :- Y is X+1, n(Y).\nquery(n(0)).")]
)
def test_a_file_that_never_answers_is_undecided_at_the_time_limit(bed_exit, tmp_path, suffix, endless):
    file = tmp_path / f"kb.{suffix}"
    file.write_text(symbolic.export_rules(bed_exit, {"pl": "prolog", "plp": "problog"}[suffix]) + endless)
    result = symbolic.check_knowledge_base(bed_exit, file, time_limit=0.3).engines[str(file)]
    assert not result.ran and "no answer in 0.3 s" in result.problem


@pytest.mark.parametrize(("weight", "is_accepted"), [("4.0", True), ("4.5", False)])
def test_a_file_of_format_1_may_have_its_own_words_and_no_people(bed_exit, tmp_path, weight, is_accepted):
    text = symbolic.export_rules(bed_exit).replace("base, format 2", "base, format 1")
    text = text.replace("it is not true that a caregiver is present", "not (a caregiver is present)")
    text = text.replace("remembering(43200.0, 600.0).", "").replace("exit, 4.0)", f"exit, {weight})")
    assert "not (a caregiver" in text
    (tmp_path / "kb.pl").write_text(text)
    assert symbolic.check_knowledge_base(bed_exit, tmp_path / "kb.pl").ok == is_accepted


@pytest.mark.parametrize(("format_", "is_accepted"), [(1, True), (2, False)])
def test_only_format_1_may_take_a_window_that_has_not_held_for_one_that_was_broken(tmp_path, format_, is_accepted):
    facts = [Fact("up"), Fact("long_up", held="up", seconds=5), Fact("was_down", recently="not up", seconds=5)]
    rules = RuleSet(states=[State("a"), State("b")], facts=facts)
    text = symbolic.export_rules(rules).replace("base, format 2", f"base, format {format_}")
    text = text.replace("\nexcludes(", "\nexcludes(not(long_up), not(was_down)).\nexcludes(", 1)
    (tmp_path / "kb.pl").write_text(text)
    assert symbolic.check_knowledge_base(rules, tmp_path / "kb.pl").ok == is_accepted
