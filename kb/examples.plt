% Example queries with their answers. Run: swipl -g run_tests -t halt kb/examples.plt

:- use_module(bed_exit).
:- use_module(ward, []).

alone([edge_sit-0.9, rail_down-0.8, caregiver-0.1]).
nobody_looked([edge_sit-true, rail_down-true, caregiver-unknown]).

:- begin_tests(bed_exit).

test(sitting_on_the_edge_alone_is_an_alarm, State == unattended_exit) :-
    alone(Facts),
    classify(Facts, State).

test(a_strength_is_a_product, true(abs(Strength-0.9*0.8*0.9) < 1.0e-12)) :-
    alone(Facts),
    fires(Facts, exit_alone, Strength).

test(the_trace_lists_the_rules, Rules == [edge_alone, exit_alone]) :-
    alone(Facts),
    why(Facts, why(_, _, _, _, _, Steps)),
    findall(Rule, member(fired(Rule, _, _, _), Steps), Rules).

test(a_caregiver_lowers_the_risk, true(Risk < 0.2)) :-
    alone(Facts),
    what_if(Facts, [caregiver-true], Pairs),
    memberchk(unattended_exit-Risk, Pairs).

test(one_change_is_enough, Changes-State == [edge_sit-0]-resting) :-
    alone(Facts),
    counterfactual(Facts, Changes, State).

test(unknown_is_not_false, all(State == [resting, unattended_exit])) :-
    nobody_looked(Facts),
    possible(Facts, State).

test(looking_for_the_caregiver_would_settle_it, all(Fact == [caregiver])) :-
    nobody_looked(Facts),
    settles(Facts, Fact).

test(a_fact_that_is_left_out_is_an_error, error(existence_error(value_for_fact, caregiver))) :-
    classify([edge_sit-1, rail_down-1], _).

test(each_person_has_an_alarm_of_their_own, Alarms == [unattended_exit-ann-0-4, unattended_exit-bob-2-ongoing]) :-
    Room = [rail_down-true, caregiver-false],
    alarms([ 0-[person(ann, [edge_sit-true]), person(bob, [edge_sit-false])|Room],
             2-[person(ann, [edge_sit-true]), person(bob, [edge_sit-true])|Room],
             4-[person(ann, [edge_sit-false]), person(bob, [edge_sit-true])|Room]
           ],
           Episodes),
    findall(Alarm-Id-Start-End, member(episode(Alarm, person(Id), Start, End), Episodes), Alarms).

test(lasting_doubt_is_an_alarm_too, true(memberchk(episode(not_watched, room, 30, ongoing), Episodes))) :-
    nobody_looked(Facts),
    alarms([0-Facts, 30-Facts], Episodes).

:- end_tests(bed_exit).

:- begin_tests(ward).

test(the_rules_that_speak_for_an_exit, all(Rule == [exit_alone, up_unaided])) :-
    ward:rule_weight(Rule, unattended_exit, _).

test(dead_cameras_leave_a_fall_possible) :-
    findall(Fact-unknown, ward:kb_fact(Fact), Facts),
    ward:possible(Facts, fall).

:- end_tests(ward).
