% Logi-PAR knowledge base, format 2
% fingerprint: 434e0692b41235eab174f48bf14f178b42c7b170c84a83e63e936a6b9f31a98d
%
% Weighted rules over probabilistic facts, for SWI-Prolog. This is research
% software, not a medical device. To audit the rules, read down to the shared
% runtime. `logipar verify RULES --kb FILE` checks this file against them.
%
% Facts is a list of Fact-Value. A value is a number from 0 to 1, `true`,
% `false` or `unknown`, which reads as the fact's prior. column(Column)-Cell
% gives all the facts that read a table's column. Load this file and try:
%
%     ?- bed_exit:example(Facts), print_why(Facts).
%     ?- bed_exit:example(Facts), posterior(Facts, Pairs).
%     ?- bed_exit:example(Facts), why_not(Facts, resting, Stopped).
%     ?- bed_exit:example(Facts), track([0-Facts, 5-Facts], Moments).
%     ?- bed_exit:example(Facts), alarms([0-[person(ann, Facts)]], Episodes).

:- module(bed_exit,
          [ classify/2, posterior/2, fires/3, why/2, why_not/3, print_why/1,
            what_if/3, counterfactual/3, counterfactual/4, counterfactuals/3,
            possible/2, bounds/3, settles/2, record_facts/2, track/2, track/3,
            alarms/2, scene/1, sufficient/2, kb_fact/1, kb_state/1,
            rule_body/2, rule_weight/3, excludes/2
          ]).
:- discontiguous
    rule_body/2, rule_weight/3, alarm_when/3, alarm_priority/2, alarm_timing/3,
    alarm_hours/3, alarm_disabled/1.

                 /*******************************
                 *          THE RULES           *
                 *******************************/

%!  rule_body(?Rule, ?Body) is nondet.
%!  rule_weight(?Rule, ?State, ?Weight) is nondet.
%
%   A rule's strength is the product of its literals. A state's score is its
%   bias plus each weight times its rule's strength. The highest score wins,
%   and the probabilities are the softmax of the scores.

% If   the patient sits on the edge of the bed
% and  it is not true that a caregiver is present
% then Unattended bed exit +2
rule_body(edge_alone, [edge_sit, not(caregiver)]).
rule_weight(edge_alone, unattended_exit, 2.0).

% If   the patient sits on the edge of the bed
% and  the bed rail is down
% and  it is not true that a caregiver is present
% then Unattended bed exit +4
rule_body(exit_alone, [edge_sit, rail_down, not(caregiver)]).
rule_weight(exit_alone, unattended_exit, 4.0).

% A state's score when no rule fires.

state_bias(resting, 1.5).
state_bias(unattended_exit, 0.0).

%!  kb_state(?State) is nondet.
%
%   A tie goes to the state listed first.

kb_state(resting).
kb_state(unattended_exit).

% The states that call for help.

state_alarm(unattended_exit).

% For tracking, in seconds: the delay, that of an unlikely change, and the release.

tracking(0.0, 0.0, 0.0).

% The seconds for which someone out of sight counts: with no alarm, and with one.

remembering(43200.0, 600.0).

                 /*******************************
                 *          THE FACTS           *
                 *******************************/

%!  kb_fact(?Fact) is nondet.

kb_fact(edge_sit).
kb_fact(rail_down).
kb_fact(caregiver).

% What a fact reads as when it is unknown.

fact_prior(edge_sit, 0.12).
fact_prior(rail_down, 0.4).
fact_prior(caregiver, 0.25).

%!  excludes(?Literal, ?Other) is nondet.
%
%   The constraints: literals that cannot both be true.


% Words, for print_why/1.

state_label(resting, "resting").
state_label(unattended_exit, "Unattended bed exit").

literal_words(edge_sit, "the patient sits on the edge of the bed").
literal_words(not(caregiver), "it is not true that a caregiver is present").
literal_words(rail_down, "the bed rail is down").

% The facts for the queries at the top.

example([edge_sit-true, rail_down-false, caregiver-false]).

                 /*******************************
                 *      THE SHARED RUNTIME      *
                 *******************************/

% Nothing below depends on the rules: it is the same in every knowledge base
% that this release exports. It runs the clauses above.

:- use_module(library(aggregate)).
:- use_module(library(apply)).
:- use_module(library(assoc)).
:- use_module(library(dcg/basics), [eos//0, string//1]).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- set_prolog_flag(optimise, true).

% So that a table may be empty.
:- discontiguous
    kb_fact/1, fact_prior/2, fact_fixed/1, fact_column/3, column_values/2,
    fact_window/4, fact_combined/3, fact_doubt/2, excludes/2, literal_words/2,
    state_alarm/1, unlikely/2, wait_at_start/0, column_categories/2.

                 /*******************************
                 *          THE STATE           *
                 *******************************/

%!  classify(+Facts, -State) is det.
%!  classify(?Facts, ?State) is nondet.
%
%   State has the highest score. A tie goes to the state listed first. With
%   Facts unbound, or a value or the tail of it, it gives each filling of
%   scene/1 that is in State.

classify(Facts, State) :-
    (   ground(Facts)
    ->  facts_scene(Facts, Scene),
        winner(Scene, Winner),
        State = Winner
    ;   is_list(Facts)
    ->  scene(Facts),
        classify(Facts, State)
    ;   scene_in_state(Facts, State)
    ).

%!  posterior(+Facts, -Pairs) is det.
%
%   Pairs holds State-Probability for every state, in the order of kb_state/1.

posterior(Facts, Pairs) :-
    facts_scene(Facts, Scene),
    scene_posterior(Scene, Posterior),
    Pairs = Posterior.

%!  fires(+Facts, ?Rule, -Strength) is nondet.
%
%   Strength is the product of Rule's literals. Enumerates every rule, those
%   at strength 0.0 too. Semidet when Rule is given.

fires(Facts, Rule, Strength) :-
    facts_scene(Facts, Scene),
    findall(Rule, rule_body(Rule, _), Rules),
    member(Rule, Rules),
    rule_strength(Scene, Rule, Strength).

has_key(Test, Fact-_) :-
    atom(Fact),
    call(Test, Fact).

% A scene has one argument for each fact: a float, `unknown`, or a variable
% for a fact that was left out.

facts_scene(Facts, Scene) :-
    must_be(list, Facts),
    empty_scene(Given),
    place_facts(Facts, Given),
    require_input_facts(Given),
    require_possible_columns(Given),
    with_combined(Given, Scene).

place_facts([], _).
place_facts([Pair|Pairs], Scene) :-
    (   nonvar(Pair),
        Pair = Fact-Value,
        atom(Fact),
        fact_slot(Fact, Scene, Slot),
        var(Slot)
    ->  (   float(Value),
            Value >= 0.0,
            Value =< 1.0
        ->  Slot = Value
        ;   other_value(Value, Slot)
        )
    ;   is_column_pair(Pair)
    ->  pair_facts(Pair, Facts),
        warn_of_cell(Pair),
        place_facts(Facts, Scene)
    ;   refuse_pair(Pair)
    ),
    place_facts(Pairs, Scene).

other_value(Value, Slot) :-
    (   var(Value)
    ->  instantiation_error(Value)
    ;   memberchk(Value-Meaning, [true-1.0, false-0.0, unknown-unknown])
    ->  Slot = Meaning
    ;   \+ number(Value)
    ->  type_error(probability, Value)
    ;   Value >= 0,
        Value =< 1
    ->  Slot is float(Value)
    ;   domain_error(probability, Value)
    ).

refuse_pair(Pair) :-
    must_be_pair(Pair),
    Pair = Fact-_,
    must_be(atom, Fact),
    (   kb_fact(Fact)
    ->  permission_error(repeat, fact, Fact)
    ;   existence_error(fact, Fact)
    ).

must_be_pairs(Pairs) :-
    must_be(list, Pairs),
    maplist(must_be_pair, Pairs).

must_be_pair(Pair) :-
    (   var(Pair)
    ->  instantiation_error(Pair)
    ;   Pair = _-_
    ->  true
    ;   type_error(pair, Pair)
    ).

require_fact(Fact, Value) :-
    (   var(Value)
    ->  existence_error(value_for_fact, Fact)
    ;   is_column_fact(Fact)
    ->  domain_error(known_column_fact, Fact-Value)
    ;   true
    ).

% Thresholds out of order, or two categories at once, come from no cell.
require_possible_columns(Scene) :-
    column_patterns(Scene, Columns),
    maplist(require_pattern, Columns).

require_pattern(patterns(Column, Pairs, Patterns)) :-
    maplist(known_truth, Pairs, Truths),
    (   memberchk(Truths, Patterns),
        \+ has_impossible_fraction(Pairs, Patterns)
    ->  true
    ;   include(has_known_value, Pairs, Given),
        throw(error(domain_error(facts_of_one_cell(Column), Given),
                    context(_, 'no cell gives these together; use record_facts/2')))
    ).

% The truths of two literals that no cell gives together add up to 1 at most.
has_impossible_fraction(Pairs, Patterns) :-
    nth1(I, Pairs, _-One),
    float(One),
    One > 0,
    One < 1,
    nth1(J, Pairs, _-Other),
    J \== I,
    float(Other),
    member(Sign-Truth, [1-One, 0-(1-One)]),
    member(OtherSign-OtherTruth, [1-Other, 0-(1-Other)]),
    Truth+OtherTruth > 1+1.0e-9,
    \+ ( member(Pattern, Patterns),
         nth1(I, Pattern, Sign),
         nth1(J, Pattern, OtherSign)
       ).

has_known_value(_-Value) :-
    float(Value).

% Truth stays unbound for a fact that is unknown or left out.
known_truth(_-Value, Truth) :-
    (   \+ float(Value)
    ->  true
    ;   Value > 0.5
    ->  Truth = 1
    ;   Truth = 0
    ).

must_be_state(State) :-
    must_be(atom, State),
    (   kb_state(State)
    ->  true
    ;   existence_error(state, State)
    ).

winner(Scene, State) :-
    scene_scores(Scene, Scores),
    best(Scores, State-_).

best([First|Scores], Best) :-
    best(Scores, First, Best).

best([], Best, Best).
best([State-Score|Scores], Leader-Lead, Best) :-
    (   Score > Lead
    ->  best(Scores, State-Score, Best)
    ;   best(Scores, Leader-Lead, Best)
    ).

scene_posterior(Scene, Pairs) :-
    scene_scores(Scene, Scores),
    best(Scores, _-Highest),
    softmax(Scores, Highest, 0.0, _, Pairs).

softmax([], _, Total, Total, []).
softmax([State-Score|Scores], Highest, Sum0, Total, [State-Probability|Pairs]) :-
    Odds is exp(Score-Highest),
    Sum is Sum0+Odds,
    softmax(Scores, Highest, Sum, Total, Pairs),
    Probability is Odds/Total.

rule_strength(Scene, Rule, Strength) :-
    once(rule_body(Rule, Body)),
    foldl(times_truth(Scene), Body, 1.0, Product),
    Strength = Product.

times_truth(Scene, Literal, Product0, Product) :-
    literal_truth(Scene, Literal, Truth),
    Product is Product0*Truth.

literal_truth(Scene, Literal, Truth) :-
    literal_fact(Literal, Fact),
    fact_slot(Fact, Scene, Value),
    (   float(Value)
    ->  Confidence = Value
    ;   fact_prior(Fact, Confidence)
    ),
    (   Literal = not(_)
    ->  Truth is 1.0-Confidence
    ;   Truth = Confidence
    ).

literal_fact(Literal, Fact) :-
    (   Literal = not(Negated)
    ->  Fact = Negated
    ;   Fact = Literal
    ).

% How much more Rule gives State than it gives Rival.
weight_gap(Rule, State, Rival, Gap) :-
    weight(Rule, State, For),
    weight(Rule, Rival, Against),
    Gap is For-Against.

weight(Rule, State, Weight) :-
    (   rule_weight(Rule, State, Stated)
    ->  Weight = Stated
    ;   Weight = 0.0
    ).

used_facts(Used) :-
    findall(Fact,
            ( rule_body(_, Body),
              member(Literal, Body),
              literal_fact(Literal, Fact)
            ),
            Facts),
    sort(Facts, Used).

                 /*******************************
                 *     FACTS MADE FROM FACTS    *
                 *******************************/

% Scene is Given with its combined facts computed. A value that was given for
% one must match.
with_combined(Given, Scene) :-
    without_combined(Given, Scene),
    combined_facts(Combined),
    maplist(compute_combined(Scene), Combined),
    maplist(must_match(Given, Scene), Combined).

must_match(Given, Scene, Fact) :-
    fact_slot(Fact, Given, Stated),
    fact_slot(Fact, Scene, Value),
    (   \+ float(Stated)
    ->  true
    ;   float(Value),
        abs(Stated-Value) =< 1.0e-4
    ->  true
    ;   domain_error(Fact-Value, Fact-Stated)
    ).

compute_combined(Scene, Fact) :-
    fact_combined(Fact, Kind, Literals),
    !,
    maplist(literal_value(Scene), Literals, Values),
    derived_value(Kind, Values, Value),
    fact_slot(Fact, Scene, Value).

% As literal_truth/3, but an unknown fact stays `unknown`.
literal_value(Scene, Literal, Value) :-
    literal_fact(Literal, Fact),
    fact_slot(Fact, Scene, Confidence),
    (   float(Confidence)
    ->  literal_truth(Scene, Literal, Truth),
        Value = Truth
    ;   Value = unknown
    ).

% Value is the extreme of Values. It is unknown if one of them is, unless the
% others decide it.
derived_value(Kind, Values, Value) :-
    partition(float, Values, Known, Unknown),
    (   Known = [First|Others],
        foldl(extreme(Kind), Others, First, Extreme),
        (   Unknown == []
        ;   is_decisive(Kind, Extreme)
        )
    ->  Value = Extreme
    ;   Value = unknown
    ).

extreme(Kind, One, Other, Extreme) :-
    (   takes_maximum(Kind)
    ->  Extreme is max(One, Other)
    ;   Extreme is min(One, Other)
    ).

is_decisive(Kind, Truth) :-
    (   takes_maximum(Kind)
    ->  Truth > 0.5
    ;   Truth < 0.5
    ).

takes_maximum(any).
takes_maximum(recently).

is_combined(Fact) :-
    once(fact_combined(Fact, _, _)).

is_derived(Fact) :-
    once(fact_input(Fact, _)).

% Fact is a window or a combined fact, and is computed from Input.
fact_input(Fact, Input) :-
    (   fact_window(Fact, _, Literal, _)
    ;   fact_combined(Fact, _, Literals),
        member(Literal, Literals)
    ),
    literal_fact(Literal, Input).

combined_input(Fact, Input) :-
    is_combined(Fact),
    fact_input(Fact, Input).

% Reached has Facts and all that Step leads to from them, each after those
% that it leads to.
reached_facts(Step, Facts, Reached) :-
    empty_assoc(Seen),
    foldl(visit_fact(Step), Facts, Seen-Reached, _-[]).

visit_fact(Step, Fact, Seen0-Reached0, Seen-Reached) :-
    (   get_assoc(Fact, Seen0, _)
    ->  Seen = Seen0,
        Reached = Reached0
    ;   put_assoc(Fact, Seen0, seen, Seen1),
        findall(Next, call(Step, Fact, Next), Nexts),
        foldl(visit_fact(Step), Nexts, Seen1-Reached0, Seen-[Fact|Reached])
    ).

                 /*******************************
                 *            WHAT IF           *
                 *******************************/

%!  what_if(+Facts, +Changes, -Pairs) is det.
%
%   Pairs is the posterior once Changes replace their part of Facts. A change
%   is Fact-Value, or column(Column)-Cell for all the facts of that column.
%   The facts that the changes imply follow: above 165 is above 100 too. A
%   combined fact follows its inputs, and cannot be changed itself.
%
%   @error domain_error(possible_scene, A-B) if the changes need both A and
%   B, which exclude each other.

what_if(Facts, Changes, Pairs) :-
    facts_scene(Facts, Scene),
    must_be_pairs(Changes),
    maplist(must_be_changeable, Changes),
    empty_scene(Asked),
    place_facts(Changes, Asked),
    findall(A-B, (excludes(A, B), \+ contradict(Scene, A-B)), Kept),
    with_implied(Scene, Kept, Asked, New),
    scene_posterior(New, Posterior),
    Pairs = Posterior.

must_be_changeable(Fact-Value) :-
    (   has_key(is_combined, Fact-Value)
    ->  permission_error(change, combined_fact, Fact)
    ;   has_key(is_column_fact, Fact-Value),
        other_value(Value, Slot),
        \+ memberchk(Slot, [0.0, 1.0])
    ->  domain_error(true_or_false_column_fact, Fact-Value)
    ;   true
    ).

% New is Scene with the values of Decided, and with those that the exclusions
% in Kept then need. Each step decides one more fact.
with_implied(Scene, Kept, Decided, New) :-
    overlaid(Scene, Decided, Changed),
    include(contradict(Changed), Kept, Broken),
    (   Broken == []
    ->  New = Changed
    ;   member(A-B, Broken),
        member(Literal-Opponent, [A-B, B-A]),
        give_way(Literal, Opponent, Changed, Decided)
    ->  with_implied(Scene, Kept, Decided, New)
    ;   Broken = [Pair|_],
        throw(error(domain_error(possible_scene, Pair),
                    context(what_if/3, 'the changes need both, and they exclude each other')))
    ).

overlaid(Scene, Decided, Changed) :-
    compound_name_arguments(Scene, scene, Olds),
    compound_name_arguments(Decided, scene, News),
    maplist(newer_value, Olds, News, Values),
    compound_name_arguments(Merged, scene, Values),
    without_combined(Merged, Changed),
    combined_facts(Combined),
    maplist(compute_combined(Changed), Combined).

newer_value(Old, New, Value) :-
    (   var(New)
    ->  Value = Old
    ;   Value = New
    ).

% Two negations that are both exactly 0.5 count as true, but contradict nothing.
contradict(Scene, A-B) :-
    is_broken(Scene, A-B),
    \+ ( literal_truth(Scene, A, 0.5),
         literal_truth(Scene, B, 0.5)
       ).

% Decide Literal's fact so that it no longer contradicts Opponent. Fails if
% that fact is decided already, or is computed.
give_way(Literal, Opponent, Scene, Decided) :-
    literal_fact(Literal, Fact),
    \+ is_combined(Fact),
    fact_slot(Fact, Decided, Value),
    var(Value),
    (   is_column_fact(Fact)
    ->  Truth = 0.0
    ;   literal_truth(Scene, Opponent, Opposed),
        Truth is 1.0-Opposed
    ),
    (   Literal = not(_)
    ->  Value is 1.0-Truth
    ;   Value = Truth
    ).

                 /*******************************
                 *             WHY              *
                 *******************************/

%!  why(+Facts, -Trace) is det.
%
%   Trace is why(State, Probability, RunnerUp, Margin, BiasShare, Steps).
%   Steps has a fired(Rule, Strength, Share, Literals) for each rule whose
%   strength is above zero, and Literals a literal(Literal, Truth, Source)
%   for each of its literals. Source is `given`, or `prior` if the fact is
%   unknown. For a known combined fact it is decided_by(Input), with the
%   literal/3 of the input whose value the fact takes. BiasShare and the
%   Shares, added in order, are exactly Margin.

why(Facts, Trace) :-
    facts_scene(Facts, Scene),
    scene_scores(Scene, Scores),
    best(Scores, State-_),
    selectchk(State-_, Scores, Others),
    best(Others, RunnerUp-_),
    scene_posterior(Scene, Posterior),
    memberchk(State-Probability, Posterior),
    bias_gap(State, RunnerUp, BiasShare),
    findall(Step, fired(Scene, State, RunnerUp, Step), Steps),
    foldl(plus_share, Steps, BiasShare, Margin),
    Trace = why(State, Probability, RunnerUp, Margin, BiasShare, Steps).

fired(Scene, State, RunnerUp, fired(Rule, Strength, Share, Literals)) :-
    rule_body(Rule, Body),
    rule_strength(Scene, Rule, Strength),
    Strength > 0,
    weight_gap(Rule, State, RunnerUp, Gap),
    Share is Gap*Strength,
    maplist(traced_literal(Scene), Body, Literals).

traced_literal(Scene, Literal, literal(Literal, Truth, Source)) :-
    literal_truth(Scene, Literal, Truth),
    literal_fact(Literal, Fact),
    fact_slot(Fact, Scene, Value),
    (   \+ float(Value)
    ->  Source = prior
    ;   deciding_input(Scene, Fact, Input)
    ->  traced_literal(Scene, Input, Traced),
        Source = decided_by(Traced)
    ;   Source = given
    ).

% Input is the first that has the combined Fact's value, be that `unknown`.
deciding_input(Scene, Fact, Input) :-
    fact_combined(Fact, _, Literals),
    fact_slot(Fact, Scene, Value),
    member(Input, Literals),
    literal_value(Scene, Input, Value),
    !.

% Root is the fact at the end of the chain of inputs that decide Literal.
root_fact(Scene, Literal, Root) :-
    literal_fact(Literal, Fact),
    (   deciding_input(Scene, Fact, Input)
    ->  root_fact(Scene, Input, Root)
    ;   Root = Fact
    ).

plus_share(fired(_, _, Share, _), Sum0, Sum) :-
    Sum is Sum0+Share.

bias_gap(State, Rival, Gap) :-
    state_bias(State, For),
    state_bias(Rival, Against),
    Gap is For-Against.

%!  why_not(+Facts, +State, -Stopped) is det.
%
%   Stopped has a stopped(Rule, Literal, Truth, Worth) for each rule that
%   favours State over the winner and whose strength is at most 0.5. Literal
%   is its weakest, and Worth what State would gain were that literal true.
%   The greatest Worth comes first.

why_not(Facts, State, Stopped) :-
    must_be_state(State),
    facts_scene(Facts, Scene),
    winner(Scene, Winner),
    findall(Each, stopped(Scene, State, Winner, Each), Found),
    sort(4, @>=, Found, Stopped).

stopped(Scene, State, Winner, stopped(Rule, Weakest, Truth, Worth)) :-
    rule_body(Rule, Body),
    weight_gap(Rule, State, Winner, Gap),
    Gap > 0,
    rule_strength(Scene, Rule, Strength),
    Strength =< 0.5,
    map_list_to_pairs(literal_truth(Scene), Body, Truths),
    keysort(Truths, [Truth-Weakest|_]),
    selectchk(Weakest, Body, Others),
    foldl(times_truth(Scene), Others, 1.0, Rest),
    Worth is Gap*(Rest-Strength).

%!  print_why(+Facts) is det.
%
%   Print the trace of why/2 in words, and what unknown facts leave open.
%   Remark on each empty cell, new category and broken constraint. For that,
%   give a record's cells as column(Column)-Cell.

print_why(Given) :-
    must_be_pairs(Given),
    maplist(pair_facts, Given, Lists),
    append(Lists, Facts),
    why(Facts, why(State, Probability, RunnerUp, Margin, BiasShare, Steps)),
    state_label(State, Label),
    state_label(RunnerUp, Other),
    format("The state is ~s (probability ~2f). It leads ~s by ~2f:~n", [Label, Probability, Other, Margin]),
    partition(is_faint, Steps, Faint, Plain),
    facts_scene(Facts, Scene),
    maplist(print_step(Scene), Plain),
    (   Faint == []
    ->  true
    ;   foldl(plus_share, Faint, 0.0, Rest),
        print_share(round(100*Rest)/100),
        format("the rules that are all but off~n")
    ),
    print_share(BiasShare),
    format("the starting scores~n"),
    forall(scene_remark(Given, Scene, Remark), print_remark(Remark)),
    findall(Open, (possible(Facts, Each), Each \== State, state_label(Each, Open)), Opens),
    (   Opens == []
    ->  true
    ;   atomic_list_concat(Opens, ' or ', Listed),
        format("Some facts are unknown, so it could also be ~w.~n", [Listed])
    ).

print_remark(Remark) :-
    remark_text(Remark, Text),
    format("~s~n", [Text]).

is_faint(fired(_, Strength, _, _)) :-
    Strength < 0.005.

print_step(Scene, fired(Rule, Strength, Share, Literals)) :-
    print_share(Share),
    format("rule ~w, at strength ~2f~n", [Rule, Strength]),
    forall(member(Literal, Literals),
           ( format("           "),
             print_literal(Scene, Literal),
             nl
           )).

print_share(Share) :-
    (   Share < 0
    ->  Sign = (-)
    ;   Sign = (+)
    ),
    Size is abs(Share),
    format("  ~w~2f  ", [Sign, Size]).

print_literal(Scene, literal(Literal, Truth, Source)) :-
    once(literal_words(Literal, Words)),
    format("~s: ~2f", [Words, Truth]),
    print_source(Source, Scene, Literal).

print_source(given, _, _).
print_source(decided_by(Input), Scene, _) :-
    format(", decided by "),
    print_literal(Scene, Input).
print_source(prior, Scene, Literal) :-
    format(" (unknown, so its prior)"),
    root_fact(Scene, Literal, Root),
    (   literal_fact(Literal, Root)
    ->  true
    ;   format(", as ~w is unknown", [Root])
    ).

                 /*******************************
                 *      THE FEWEST CHANGES      *
                 *******************************/

%!  counterfactual(+Facts, -Changes, ?State) is semidet.
%!  counterfactual(+Facts, -Changes, -Columns, ?State) is semidet.
%
%   Changes, a list of Fact-0 and Fact-1, are the fewest that alter the
%   state, to State if that is given. Fails only if there are none. They add
%   no violation of a constraint, and leave fixed facts alone. Giving a
%   column another value is one change: Columns holds Column-Cell, and
%   Changes the facts that follow. Combined facts follow too, and are not
%   listed; one that is fixed stays on its side of 0.5.

counterfactual(Facts, Changes, State) :-
    counterfactual(Facts, Changes, _, State).

counterfactual(Facts, Changes, Columns, State) :-
    once(fewest_changes(Facts, State, Found)),
    Found = changed(Changes, Columns, State).

%!  counterfactuals(+Facts, ?State, -All) is det.
%
%   All has a changed(Changes, Columns, NewState) for every smallest
%   counterfactual. State is left unbound if it was.

counterfactuals(Facts, State, All) :-
    findall(Found, fewest_changes(Facts, State, Found), All).

fewest_changes(Facts, Target, changed(Changes, Columns, State)) :-
    facts_scene(Facts, Scene),
    winner(Scene, Winner),
    (   var(Target)
    ->  Goal = not(Winner)
    ;   must_be_state(Target),
        Goal = Target
    ),
    combined_facts(Combined),
    include(fact_fixed, Combined, Fixed),
    relevant_facts(Fixed, Relevant),
    findall(Choice, change_choice(Scene, Relevant, Choice), Choices),
    length(Choices, Most),
    unbroken_exclusions(Scene, Exclusions),
    maplist(kept_truth(Scene), Fixed, Truths),
    append(Exclusions, Truths, Kept),
    \+ \+ reach(Scene, Kept, Choices, Most, Goal, _, _),
    once(( between(0, Most, Fewest),
           reach(Scene, Kept, Choices, Fewest, Goal, _, _)
         )),
    reach(Scene, Kept, Choices, Fewest, Goal, Picks, New),
    winner(New, State),
    findall(Change, picked_change(Scene, Picks, Change), Changes),
    findall(Column-Cell, member(column(Column, Cell)-_, Picks), Columns).

kept_truth(Scene, Fact, stays(Fact, Truth)) :-
    fact_truth(Scene, Fact, Truth).

fact_truth(Scene, Fact, Truth) :-
    (   is_true(Scene, Fact)
    ->  Truth = true
    ;   Truth = false
    ).

picked_change(Scene, Picks, Fact-Truth) :-
    kb_fact(Fact),
    member(_-Settings, Picks),
    memberchk(Fact-Truth, Settings),
    \+ has_value(Scene, Fact-Truth).

% A choice is choice(Facts, Options), and an option Label-Settings.
change_choice(Scene, Relevant, choice([Fact], Options)) :-
    member(Fact, Relevant),
    can_be_set(Fact),
    \+ fact_fixed(Fact),
    exclude(changes_nothing(Scene), [fact-[Fact-0], fact-[Fact-1]], Options).
change_choice(Scene, Relevant, choice(Facts, Options)) :-
    column_values(Column, Cells),
    findall(Fact, fact_column(Fact, Column, _), Facts),
    \+ intersection(Facts, Relevant, []),
    \+ ( member(Fact, Facts),
         fact_fixed(Fact)
       ),
    findall(Distance-(column(Column, Cell)-Settings),
            ( member(Cell, Cells),
              column_facts(Column, Cell, Settings),
              exclude(has_value(Scene), Settings, [_|More]),
              length(More, Count),
              (   Cell == ''
              ->  Distance = last
              ;   Distance = Count
              )
            ),
            Ranked),
    keysort(Ranked, Nearest),
    pairs_values(Nearest, Options).

can_be_set(Fact) :-
    \+ is_column_fact(Fact),
    \+ is_combined(Fact).

changes_nothing(Scene, _-Settings) :-
    maplist(has_value(Scene), Settings).

has_value(Scene, Fact-Truth) :-
    fact_slot(Fact, Scene, Value),
    float(Value),
    Value =:= Truth.

                 /*******************************
                 *        UNKNOWN FACTS         *
                 *******************************/

%!  possible(+Facts, ?State) is nondet.
%
%   State is the predicted one, or wins under some true/false completion of the
%   unknown facts that adds no violation. Semidet when State is given.
%   An unbound value is unknown, and so may be a cell or a column fact. Those
%   have no priors, so then only the completions count.

possible(Facts, State) :-
    partial_scene(Facts, Scene),
    (   var(State)
    ->  true
    ;   must_be_state(State)
    ),
    findall(State, possible_state(Scene, State), States),
    member(State, States).

% As facts_scene/2, but a column fact may be unknown.
partial_scene(Facts, Scene) :-
    must_be(list, Facts),
    maplist(with_open_cell, Facts, Lists),
    append(Lists, Pairs),
    empty_scene(Given),
    place_facts(Pairs, Given),
    input_facts(Inputs),
    forall(( member(Fact, Inputs),
             fact_slot(Fact, Given, Value),
             var(Value)
           ),
           existence_error(value_for_fact, Fact)),
    require_possible_columns(Given),
    with_combined(Given, Scene).

with_open_cell(Pair, Pairs) :-
    (   is_column_pair(Pair),
        Pair = column(Column)-Cell,
        is_open_cell(Column, Cell)
    ->  pair_facts(column(Column)-'', Facts),
        findall(Fact-unknown, member(Fact-_, Facts), Pairs)
    ;   nonvar(Pair),
        Pair = Fact-Value,
        var(Value)
    ->  Pairs = [Fact-unknown]
    ;   Pairs = [Pair]
    ).

% The word is a category only where the rules ask for it.
is_open_cell(Column, Cell) :-
    (   var(Cell)
    ->  true
    ;   Cell == unknown,
        \+ ( fact_column(_, Column, Test),
             catch(cell_truth(Test, unknown, Truth), error(type_error(_, _), _), fail),
             Truth =:= 1
           )
    ).

has_prediction(Scene) :-
    input_facts(Inputs),
    \+ ( member(Fact, Inputs),
         is_column_fact(Fact),
         fact_slot(Fact, Scene, unknown)
       ).

possible_state(Scene, State) :-
    (   has_prediction(Scene)
    ->  winner(Scene, Predicted)
    ;   true
    ),
    completion_choices(Scene, Choices),
    kb_state(State),
    (   State == Predicted
    ->  true
    ;   once(completion(Scene, Choices, State, _))
    ).

completion(Scene, Choices, Goal, Filled) :-
    unbroken_exclusions(Scene, Kept),
    reach(Scene, Kept, Choices, all, Goal, _, Filled).

completion_choices(Scene, Choices) :-
    relevant_facts([], Relevant),
    findall(choice([Fact], [fact-[Fact-0], fact-[Fact-1]]),
            ( member(Fact, Relevant),
              \+ is_combined(Fact),
              fact_slot(Fact, Scene, Value),
              \+ float(Value)
            ),
            Choices).

%!  bounds(+Facts, -Bounds, -Kind) is det.
%
%   Bounds holds State-between(Low, High): each probability's range over the
%   completions and the priors. Kind is `exact`, or `safe` with more than 16
%   unknown facts, when the true range may be narrower.

bounds(Facts, Bounds, Kind) :-
    partial_scene(Facts, Scene),
    completion_choices(Scene, Choices),
    length(Choices, Count),
    (   Count =< 16
    ->  findall(Posterior,
                ( (   has_prediction(Scene),
                      Filled = Scene
                  ;   completion(Scene, Choices, _, Filled)
                  ),
                  scene_posterior(Filled, Posterior)
                ),
                Posteriors),
        findall(Range, exact_range(Posteriors, Range), Ranges),
        Bounds-Kind = Ranges-exact
    ;   open_scene(Scene, Choices, Open),
        findall(Range, safe_range(Open, Range), Ranges),
        Bounds-Kind = Ranges-safe
    ).

exact_range(Posteriors, State-between(Low, High)) :-
    kb_state(State),
    aggregate_all(min(P)-max(P), (member(Posterior, Posteriors), memberchk(State-P, Posterior)), Low-High).

safe_range(Open, State-between(Low, High)) :-
    kb_state(State),
    aggregate_all(sum(exp(min(Lead, 700)))-sum(exp(min(-Lag, 700))),
                  ( kb_state(Rival),
                    Rival \== State,
                    greatest_lead(Open, Rival, State, Lead),
                    greatest_lead(Open, State, Rival, Lag)
                  ),
                  Most-Least),
    Low is max(0.0, 1/(1+Most)-1.0e-300),
    High is 1/(1+Least).

%!  settles(+Facts, ?Fact) is nondet.
%
%   Several states are possible, and knowing the unknown Fact would leave
%   one, whichever way it turned out. Semidet when Fact is given.

settles(Facts, Fact) :-
    partial_scene(Facts, Scene),
    findall(State, possible_state(Scene, State), [_, _|_]),
    completion_choices(Scene, Choices),
    findall(Fact,
            ( member(choice([Fact], Options), Choices),
              findall(Known, completion(Scene, [choice([Fact], Options)], _, Known), [One|Other]),
              forall(member(Known, [One|Other]), findall(State, possible_state(Known, State), [_]))
            ),
            Settling),
    member(Fact, Settling).

                 /*******************************
                 *     SEARCHING THE SCENES     *
                 *******************************/

% New is Scene after at most Budget of the Choices are taken, or after `all`
% are, such that the winner meets Goal: a state, not(State), or a variable
% for any. It breaks none of Kept. A branch is given up once no way of going
% on can meet Goal.
reach(Scene, Kept, Choices, Budget, Goal, Picks, New) :-
    open_scene(Scene, Choices, New),
    decide(Choices, Budget, search(Scene, New, Kept, Goal), Picks).

unbroken_exclusions(Scene, Kept) :-
    findall(A-B, (excludes(A, B), \+ is_broken(Scene, A-B)), Kept).

% In Open, the facts that are still to be decided are variables.
open_scene(Scene, Choices, Open) :-
    empty_scene(Open),
    findall(Fact,
            ( kb_fact(Fact),
              \+ is_combined(Fact),
              \+ ( member(choice(Facts, _), Choices),
                   memberchk(Fact, Facts)
                 )
            ),
            Closed),
    maplist(keep_value(Scene, Open), Closed),
    decide_combined(Open).

% A combined fact is decided once all its inputs are.
decide_combined(Open) :-
    combined_facts(Combined),
    maplist(decide_combined(Open), Combined).

decide_combined(Open, Fact) :-
    (   \+ is_decided(Open, Fact),
        forall(fact_input(Fact, Input), is_decided(Open, Input))
    ->  compute_combined(Open, Fact)
    ;   true
    ).

keep_value(Scene, New, Fact) :-
    fact_slot(Fact, Scene, Value),
    (   var(Value)
    ->  fact_slot(Fact, New, unknown)
    ;   fact_slot(Fact, New, Value)
    ).

set_value(New, Fact-Truth) :-
    Value is float(Truth),
    fact_slot(Fact, New, Value).

decide([], _, search(_, New, Kept, Goal), []) :-
    winner(New, State),
    (   var(Goal)
    ->  true
    ;   Goal = not(Old)
    ->  State \== Old
    ;   State == Goal
    ),
    obeys(Kept, New).
decide([choice(Facts, Options)|Choices], Budget, Search, Picks) :-
    Search = search(Scene, New, Kept, Goal),
    (   Budget == 0
    ->  true
    ;   obeys(Kept, New),
        within_reach(Goal, New)
    ),
    (   spend(Budget, Left),
        member(Label-Settings, Options),
        maplist(set_value(New), Settings),
        Picks = [Label-Settings|More]
    ;   Budget \== all,
        maplist(keep_value(Scene, New), Facts),
        Left-More = Budget-Picks
    ),
    decide_combined(New),
    decide(Choices, Left, Search, More).

spend(Budget, Left) :-
    (   Budget == all
    ->  Left = all
    ;   succ(Left, Budget)
    ).

within_reach(Goal, Open) :-
    (   var(Goal)
    ->  true
    ;   Goal = not(Old)
    ->  \+ \+ ( kb_state(Rival),
                Rival \== Old,
                may_beat(Open, Rival, Old)
              )
    ;   forall(kb_state(Rival), may_beat(Open, Goal, Rival))
    ).

may_beat(Open, State, Rival) :-
    greatest_lead(Open, State, Rival, Lead),
    Lead >= 0.

% No way of deciding Open's variables gives State a greater lead over Rival.
% A billionth of every term is added, so that rounding never hides a way.
greatest_lead(Open, State, Rival, Lead) :-
    state_bias(State, For),
    state_bias(Rival, Against),
    Start is For-Against+1.0e-9*(abs(For)+abs(Against)),
    aggregate_all(sum(Share), greatest_share(Open, State, Rival, Share), Shares),
    Lead is Start+Shares.

greatest_share(Open, State, Rival, Share) :-
    rule_body(Rule, Body),
    weight(Rule, State, For),
    weight(Rule, Rival, Against),
    Gap is For-Against+1.0e-9*(abs(For)+abs(Against)),
    Gap =\= 0,
    partition(is_decided(Open), Body, Decided, Undecided),
    (   Gap > 0
    ->  true
    ;   Undecided == []
    ),
    foldl(times_truth(Open), Decided, Gap, Share).

is_decided(Open, Literal) :-
    literal_fact(Literal, Fact),
    fact_slot(Fact, Open, Value),
    nonvar(Value).

obeys(Kept, Scene) :-
    \+ ( member(Condition, Kept),
         is_broken(Scene, Condition)
       ).

is_broken(Scene, A-B) :-
    is_true(Scene, A),
    is_true(Scene, B).
is_broken(Scene, stays(Fact, Truth)) :-
    is_decided(Scene, Fact),
    fact_truth(Scene, Fact, Now),
    Now \== Truth.

is_true(Scene, Literal) :-
    literal_fact(Literal, Fact),
    fact_slot(Fact, Scene, Value),
    float(Value),
    (   Literal = not(_)
    ->  Value =< 0.5
    ;   Value > 0.5
    ).

% The facts that rules use, and all that constraints and combined facts tie to
% them. A combined fact ties only if it is read, constrained or one of Fixed.
relevant_facts(Fixed, Relevant) :-
    used_facts(Used),
    findall(Fact, excluded_together(Fact, _), Constrained),
    append([Used, Constrained, Fixed], Named),
    reached_facts(combined_input, Named, Read),
    findall(Fact-Other, tied(Read, Fact, Other), Ties),
    reached_facts(is_paired(Ties), Used, Linked),
    findall(Fact, (kb_fact(Fact), memberchk(Fact, Linked)), Relevant).

tied(_, Fact, Other) :-
    excluded_together(Fact, Other).
tied(Read, Fact, Other) :-
    member(Combined, Read),
    combined_input(Combined, Input),
    permutation([Combined, Input], [Fact, Other]).

excluded_together(Fact, Other) :-
    excludes(A, B),
    maplist(literal_fact, [A, B], Pair),
    permutation(Pair, [Fact, Other]).

is_paired(Pairs, Key, Value) :-
    member(Key-Value, Pairs).

                 /*******************************
                 *   SCENES WITH OPEN FACTS     *
                 *******************************/

% Each fact of Open is a variable, to be 1.0 or 0.0. Binding one binds those
% that the constraints and the combined facts then force, or fails.
constrained_scene(Open) :-
    empty_scene(Open),
    findall(Clause, scene_clause(Clause), Clauses),
    maplist(post_clause(Open), Clauses).

% One of these literals must be true.
scene_clause(Clause) :-
    excludes(A, B),
    maplist(contrary, [A, B], Contraries),
    sort(Contraries, Clause).
scene_clause(Clause) :-
    fact_combined(Fact, Kind, Inputs),
    (   takes_maximum(Kind)
    ->  Whole-Parts = Fact-Inputs
    ;   Whole = not(Fact),
        maplist(contrary, Inputs, Parts)
    ),
    (   contrary(Whole, NotWhole),
        Clause = [NotWhole|Parts]
    ;   member(Part, Parts),
        contrary(Part, NotPart),
        Clause = [Whole, NotPart]
    ).

post_clause(Open, Literals) :-
    maplist(literal_slot(Open), Literals, Clause),
    maplist(watch_slot(Clause), Clause),
    propagate(Clause).

watch_slot(Clause, Slot-_) :-
    freeze(Slot, propagate(Clause)).

propagate(Clause) :-
    exclude(is_refuted, Clause, [Slot-Wanted|Others]),
    (   Others == []
    ->  Slot = Wanted
    ;   true
    ).

is_refuted(Slot-Wanted) :-
    nonvar(Slot),
    Slot \== Wanted.

% The literal is true when Slot is Wanted.
literal_slot(Open, Literal, Slot-Wanted) :-
    literal_fact(Literal, Fact),
    fact_slot(Fact, Open, Slot),
    (   Literal = not(_)
    ->  Wanted = 0.0
    ;   Wanted = 1.0
    ).

make_true(Open, Literal) :-
    literal_slot(Open, Literal, Slot-Slot).

contrary(Literal, Contrary) :-
    (   Literal = not(Fact)
    ->  Contrary = Fact
    ;   Contrary = not(Literal)
    ).

free_fact(Fact) :-
    kb_fact(Fact),
    \+ is_combined(Fact).

slot_in(Open, Fact, Slot) :-
    fact_slot(Fact, Open, Slot).

label([]).
label([Slot|Slots]) :-
    (   nonvar(Slot)
    ->  true
    ;   member(Slot, [0.0, 1.0])
    ),
    label(Slots).

label_constrained(Open) :-
    term_attvars(Open, Slots),
    once(label(Slots)).

% A contest is won if its first state outranks its second. It has the first
% one's lead so far, and a Gap-Body for each rule that is still undecided. Gap
% is what the rule would add to the lead, and the largest come first.
contests_to_win(Open, State, Contests) :-
    findall(Rival, (kb_state(Rival), Rival \== State), Rivals),
    maplist(contest(Open, State), Rivals, Contests).

contest_against(Open, State, Rival, Contest) :-
    contest(Open, Rival, State, Contest).

contest(Open, State, Rival, contest(State-Rival, Rounding, Lead, Terms)) :-
    state_bias(State, For),
    state_bias(Rival, Against),
    Lead is For-Against,
    findall(Size-(Gap-Body),
            ( rule_body(Rule, Body),
              once(( rule_weight(Rule, State, _)
                   ; rule_weight(Rule, Rival, _)
                   )),
              weight_gap(Rule, State, Rival, Gap),
              Size is abs(Gap)
            ),
            Sized),
    sort(1, @>=, Sized, Sorted),
    maplist(open_term(Open), Sorted, Terms),
    aggregate_all(sum(abs(Weight)), rule_weight(_, _, Weight), Total),
    Rounding is 1.0e-9*(Total+abs(For)+abs(Against)).

open_term(Open, _-(Gap-Literals), Gap-Body) :-
    maplist(literal_slot(Open), Literals, Body).

% Binds facts until every contest is won, whatever the facts that are left.
% No two solutions share a scene.
win(Contests, Open) :-
    open_contests(Contests, Undecided),
    (   member(contest(_, _, _, [Gap-[Slot-Wanted|_]|_]), Undecided)
    ->  Other is 1.0-Wanted,
        (   Gap > 0
        ->  member(Slot, [Wanted, Other])
        ;   member(Slot, [Other, Wanted])
        ),
        win(Undecided, Open)
    ;   maplist(wins_narrowly(Open), Undecided)
    ).

% Fails if a contest is lost, and drops those that are won.
open_contests([], []).
open_contests([contest(Pair, Rounding, Lead0, Terms0)|Contests], Undecided) :-
    open_terms(Terms0, Terms, Lead0, Lead, 0.0, Gain, 0.0, Loss),
    Lead+Gain >= -Rounding,
    (   Lead+Loss > Rounding
    ->  Undecided = More
    ;   Undecided = [contest(Pair, Rounding, Lead, Terms)|More]
    ),
    open_contests(Contests, More).

open_terms([], [], Lead, Lead, Gain, Gain, Loss, Loss).
open_terms([Gap-Body0|Terms0], Terms, Lead0, Lead, Gain0, Gain, Loss0, Loss) :-
    (   open_body(Body0, Body)
    ->  (   Body == []
        ->  Lead1 is Lead0+Gap,
            open_terms(Terms0, Terms, Lead1, Lead, Gain0, Gain, Loss0, Loss)
        ;   Gain1 is Gain0+max(Gap, 0.0),
            Loss1 is Loss0+min(Gap, 0.0),
            Terms = [Gap-Body|More],
            open_terms(Terms0, More, Lead0, Lead, Gain1, Gain, Loss1, Loss)
        )
    ;   open_terms(Terms0, Terms, Lead0, Lead, Gain0, Gain, Loss0, Loss)
    ).

% Fails if a literal is false, and drops those that are true.
open_body([], []).
open_body([Slot-Wanted|Body0], Body) :-
    (   var(Slot)
    ->  Body = [Slot-Wanted|More],
        open_body(Body0, More)
    ;   Slot == Wanted,
        open_body(Body0, Body)
    ).

% All their rules are decided, and the two are within rounding of each other.
% So the arithmetic of classify/2 decides, and its rule for a tie.
wins_narrowly(Open, contest(State-Rival, _, _, _)) :-
    \+ \+ ( term_variables(Open, Slots),
            once(label(Slots)),
            scene_scores(Open, Scores),
            include(has_key_among([State, Rival]), Scores, Both),
            best(Both, State-_)
          ).

has_key_among(Keys, Key-_) :-
    memberchk(Key, Keys).

                 /*******************************
                 *     FROM STATES TO SCENES    *
                 *******************************/

%!  scene(?Facts) is nondet.
%
%   Facts is a true/false scene that obeys the constraints. An unbound value
%   is filled in, and so is an open tail, with all the other facts. Combined
%   facts follow from the rest, and are listed only if Facts names them.

scene(Facts) :-
    constrained_scene(Open),
    listed_slots(Facts, Open, [], Slots, Values),
    label(Slots),
    \+ \+ label_constrained(Open),
    maplist(slot_truth, Slots, Values).

% Slots are those of Open that Facts leaves to be filled in, with its Values.
listed_slots(Facts, Open, Named, Slots, Values) :-
    (   var(Facts)
    ->  findall(Fact-_, (free_fact(Fact), \+ memberchk(Fact, Named)), Facts),
        pairs_keys_values(Facts, Others, Values),
        maplist(slot_in(Open), Others, Slots)
    ;   Facts == []
    ->  Slots-Values = []-[]
    ;   Facts = [Pair|More]
    ->  must_be_pair(Pair),
        pair_facts(Pair, Pairs),
        foldl(give_value(Open), Pairs, Slots-Values, MoreSlots-MoreValues),
        pairs_keys(Pairs, Keys),
        append(Keys, Named, NowNamed),
        listed_slots(More, Open, NowNamed, MoreSlots, MoreValues)
    ;   type_error(list, Facts)
    ).

give_value(Open, Fact-Value, Slots-Values, MoreSlots-MoreValues) :-
    must_be(atom, Fact),
    (   fact_slot(Fact, Open, Slot)
    ->  true
    ;   existence_error(fact, Fact)
    ),
    (   var(Value)
    ->  Slots-Values = [Slot|MoreSlots]-[Value|MoreValues]
    ;   other_value(Value, Truth),
        memberchk(Truth, [0.0, 1.0])
    ->  Slot = Truth,
        Slots-Values = MoreSlots-MoreValues
    ;   domain_error(true_or_false, Fact-Value)
    ).

slot_truth(Slot, Truth) :-
    (   Slot == 1.0
    ->  Truth = true
    ;   Truth = false
    ).

% As scene/1, with only the scenes in which State wins.
scene_in_state(Facts, State) :-
    constrained_scene(Open),
    listed_slots(Facts, Open, [], Slots, Values),
    named_state(State),
    contests_to_win(Open, State, Contests),
    win(Contests, Open),
    label(Slots),
    maplist(slot_truth, Slots, Values).

named_state(State) :-
    (   var(State)
    ->  kb_state(State)
    ;   must_be_state(State)
    ).

%!  sufficient(?State, ?Literals) is nondet.
%
%   Every true/false scene that obeys the constraints and has Literals is in
%   State, and there is such a scene. No literal can be dropped. Each such set
%   comes once, in the order of kb_fact/1. It has no combined fact. Given
%   Literals may be in any order.

sufficient(State, Literals) :-
    named_state(State),
    constrained_scene(Open),
    contests_to_win(Open, State, Wins),
    findall(Rival, (kb_state(Rival), Rival \== State), Rivals),
    maplist(contest_against(Open, State), Rivals, Losses),
    Goal = goal(Open, Wins, Losses),
    (   ground(Literals)
    ->  must_be(list, Literals),
        maplist(must_be_literal, Literals),
        is_promising(Goal, Literals),
        \+ counterexample(Goal, Literals, _)
    ;   distinct(Found, ( shrunk_set(Goal, Found) ; searched_set(Goal, Found) )),
        Literals = Found
    ).

must_be_literal(Literal) :-
    literal_fact(Literal, Fact),
    (   kb_fact(Fact)
    ->  true
    ;   existence_error(fact, Fact)
    ).

% These come at once, but they may not be all.
shrunk_set(Goal, Literals) :-
    copy_term(Goal, Copy),
    winning_scene(Copy, Scene),
    foldl(drop_if_needless(Goal), Scene, Scene, Literals).

searched_set(Goal, Literals) :-
    minimal_set(Goal, [], [], Unordered),
    findall(Literal, in_fact_order(Unordered, Literal), Literals).

winning_scene(goal(Open, Wins, _), Literals) :-
    win(Wins, Open),
    label_constrained(Open),
    decided_literals(Open, Literals).

drop_if_needless(Goal, Literal, Literals, Kept) :-
    selectchk(Literal, Literals, Others),
    (   \+ counterexample(Goal, Others, _)
    ->  Kept = Others
    ;   Kept = Literals
    ).

% A sufficient set must contradict each counterexample. So one literal that does
% is added at a time. Those passed over are barred, so that no set comes twice.
minimal_set(Goal, Chosen, Barred, Literals) :-
    (   findall(Scene, once(counterexample(Goal, Chosen, Scene)), [Scene])
    ->  subtract(Scene, Chosen, Others),
        maplist(contrary, Others, Contraries),
        subtract(Contraries, Barred, Candidates),
        append(PassedOver, [Literal|_], Candidates),
        is_promising(Goal, [Literal|Chosen]),
        append(PassedOver, Barred, NowBarred),
        minimal_set(Goal, [Literal|Chosen], NowBarred, Literals)
    ;   Literals = Chosen
    ).

% The state can still win, and each literal alone keeps out some counterexample.
is_promising(Goal, Chosen) :-
    Goal = goal(Open, _, _),
    \+ \+ ( maplist(make_true(Open), Chosen),
            winning_scene(Goal, _)
          ),
    forall(select(Literal, Chosen, Others),
           ( contrary(Literal, Contrary),
             counterexample(Goal, [Contrary|Others], _)
           )).

% Whatever the facts that Scene leaves out, it has Literals, and a rival wins.
counterexample(goal(Open, _, Losses), Literals, Scene) :-
    maplist(make_true(Open), Literals),
    member(Loss, Losses),
    win([Loss], Open),
    label_constrained(Open),
    decided_literals(Open, Scene).

decided_literals(Open, Literals) :-
    findall(Literal,
            ( free_fact(Fact),
              fact_slot(Fact, Open, Slot),
              nonvar(Slot),
              (   Slot == 1.0
              ->  Literal = Fact
              ;   Literal = not(Fact)
              )
            ),
            Literals).

in_fact_order(Literals, Literal) :-
    kb_fact(Fact),
    member(Literal, Literals),
    literal_fact(Literal, Fact).

                 /*******************************
                 *          RAW RECORDS         *
                 *******************************/

%!  record_facts(+Record, -Facts) is det.
%
%   Facts are the column facts of Record, a list of Column-Cell such as
%   ['Age'-83, sex-female, 'Pulse'-'']. A cell is a number, an atom or a
%   string; '' is empty. Columns that no fact reads are ignored. Facts cannot
%   show an empty cell, or a category that training never saw, so each of
%   those gets a warning.

record_facts(Record, Facts) :-
    must_be_pairs(Record),
    maplist(named_cell, Record, Cells),
    findall(Fact-Truth, record_fact(Cells, Fact, Truth), Found),
    forall(member(Column-Raw, Cells), warn_of_cell(column(Column)-Raw)),
    Facts = Found.

named_cell(Name-Raw, Column-Raw) :-
    must_be(atomic, Name),
    atom_string(Column, Name).

record_fact(Cells, Fact, Truth) :-
    fact_column(Fact, Column, Test),
    findall(Raw, member(Column-Raw, Cells), Raws),
    (   Raws = [Raw]
    ->  cell_truth(Test, Raw, Truth)
    ;   Raws = [_, _|_]
    ->  permission_error(repeat, column, Column)
    ;   input_facts(Inputs),
        memberchk(Fact, Inputs)
    ->  existence_error(column, Column)
    ).

is_column_fact(Fact) :-
    once(fact_column(Fact, _, _)).

is_column_pair(Pair) :-
    subsumes_term(column(_)-_, Pair).

% Facts are those that Pair gives: itself, or all that read its column.
pair_facts(Pair, Facts) :-
    (   is_column_pair(Pair)
    ->  Pair = column(Name)-Raw,
        named_cell(Name-Raw, Column-Raw),
        (   fact_column(_, Column, _)
        ->  column_facts(Column, Raw, Facts)
        ;   existence_error(column, Name)
        )
    ;   Facts = [Pair]
    ).

column_facts(Column, Raw, Facts) :-
    findall(Fact-Truth,
            ( fact_column(Fact, Column, Test),
              cell_truth(Test, Raw, Truth)
            ),
            Facts).

cell_truth(Test, Raw, Truth) :-
    read_cell(Raw, Cell),
    (   passes(Test, Raw, Cell)
    ->  Truth = 1
    ;   Truth = 0
    ).

passes(missing, _, empty).
passes(above(Limit), _, Cell) :-
    (   string(Cell)
    ->  type_error(number, Cell)
    ;   number(Cell),
        Cell > Limit
    ).
passes(above_seconds(Limit), _, Cell) :-
    Cell \== empty,
    cell_seconds(Cell, Seconds),
    Seconds > Limit.
passes(code(Wanted), Raw, Cell) :-
    Cell \== empty,
    code_key(Wanted, Sought),
    (   code_key(Raw, Sought)
    ->  true
    ;   number(Raw),
        read_cell(Wanted, Number),
        number(Number),
        Number =:= Cell
    ->  type_error(text, Raw)           % 42 may have been 042, or 0042
    ).
passes(equals(Wanted), _, Cell) :-
    category(Cell, Found),
    category(Wanted, Sought),
    (   number(Found),
        number(Sought)
    ->  Found =:= Sought
    ;   Found == Sought
    ).

% A code is text: 042 is not 42. Letter case counts as it does in a category.
code_key(Raw, Key) :-
    (   float(Raw),
        abs(Raw) < 1.0e16,
        Raw =:= truncate(Raw)
    ->  Typed is truncate(Raw)
    ;   Typed = Raw
    ),
    atom_codes(Typed, Padded),
    once(phrase((spaces, string(Codes), spaces, eos), Padded)),
    (   Codes = [_, _, _|_]
    ->  maplist(ascii_lower, Codes, Key)
    ;   Key = Codes
    ).

% Yes, Y, true and 1 are one; so are Female and FEMALE, but not Aa and aa.
category(Cell, Category) :-
    string(Cell),
    string_codes(Cell, Codes),
    maplist(ascii_lower, Codes, Lower),
    (   memberchk(Lower, [`yes`, `y`, `true`])
    ->  Category = 1
    ;   memberchk(Lower, [`no`, `n`, `false`])
    ->  Category = 0
    ;   Lower = [_, _, _|_],
        string_codes(Category, Lower)
    ),
    !.
category(Cell, Cell).

ascii_lower(Code, Lower) :-
    (   between(0'A, 0'Z, Code)
    ->  Lower is Code + 32
    ;   Lower = Code
    ).

% Cell is `empty`, a float or a string. So 3, 3.0 and ' 3' are one value.
read_cell(Raw, Cell) :-
    must_be(atomic, Raw),
    (   number(Raw)
    ->  (   Raw =\= Raw
        ->  Cell = empty
        ;   float(Raw)
        ->  Cell = Raw
        ;   Cell is float(Raw)
        )
    ;   atom_codes(Raw, Padded),
        phrase((spaces, string(Codes), spaces, eos), Padded)
    ->  text_cell(Codes, Cell)
    ).

spaces -->
    [Code],
    { memberchk(Code, `\s\t\r\n\xa0\`) },
    !,
    spaces.
spaces -->
    [].

text_cell(Codes, Cell) :-
    string_codes(Text, Codes),
    (   memberchk(Text, ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "NaN", "nan", "NaT"])
    ->  Cell = empty
    ;   phrase(decimal(Number), Codes)
    ->  Cell = Number
    ;   Cell = Text
    ).

% Prolog's own syntax would read 0x1A and 1_000, and refuse .5 and 1e3.
decimal(Number) -->
    sign(Sign),
    (   one_of(`iI`), one_of(`nN`), one_of(`fF`)
    ->  { Size is inf }
    ;   figures(Whole),
        (   "."
        ->  figures(Fraction)
        ;   { Fraction = [] }
        ),
        { Whole-Fraction \== []-[] },
        exponent(Exponent),
        { append([`0`, Whole, `.`, Fraction, `0e`, Exponent], Codes),
          codes_float(Codes, Size)
        }
    ),
    { Number is copysign(Size, Sign) }.

codes_float(Codes, Float) :-
    catch(number_codes(Float, Codes), error(syntax_error(Problem), _), true),
    (   var(Problem)
    ->  true
    ;   Problem == float_underflow
    ->  Float = 0.0
    ;   Float is inf
    ).

exponent(Codes) -->
    (   one_of(`eE`)
    ->  sign(Sign),
        figures([First|Rest]),
        { Sign < 0
        ->  Codes = [0'-, First|Rest]
        ;   Codes = [First|Rest]
        }
    ;   { Codes = `0` }
    ).

sign(-1) --> "-", !.
sign(1) --> "+", !.
sign(1) --> [].

figures([Code|Codes]) -->
    [Code],
    { between(0'0, 0'9, Code) },
    !,
    figures(Codes).
figures([]) -->
    [].

one_of(Codes) -->
    [Code],
    { memberchk(Code, Codes) }.

% The seconds in "4 h 10 min", "0 days 04:10:00", "4:10" or "PT4H10M". The
% arithmetic is exact, so that 246 min is not above 4.1 h.
cell_seconds(Cell, Seconds) :-
    (   string(Cell),
        string_length(Cell, Length),
        Length =< 100,
        string_codes(Cell, Codes),
        maplist(duration_code, Codes, Plain),
        phrase(duration(Exact), Plain)
    ->  Seconds is float(Exact)
    ;   type_error(duration, Cell)
    ).

duration_code(0xA0, 0'\s) :-
    !.
duration_code(Code, Lower) :-
    ascii_lower(Code, Lower).

duration(Seconds) -->
    sign(Sign),
    (   iso_duration(Size)
    ;   clock_duration(Size)
    ;   duration_parts(none, Size)
    ),
    { Seconds is Sign * Size }.
% pandas writes minus an hour as "-1 days +23:00:00".
duration(Seconds) -->
    sign(Sign),
    duration_parts(none, Parts),
    sign(ClockSign),
    clock_duration(Clock),
    { Seconds is Sign * Parts + ClockSign * Clock }.

iso_duration(Seconds) -->
    "p",
    iso_parts([0'w-604800, 0'd-86400], Days),
    (   "t"
    ->  iso_parts([0'h-3600, 0'm-60, 0's-1], Times)
    ;   { Times = [] }
    ),
    { append(Days, Times, [First|Rest]),
      sum_list([First|Rest], Seconds)
    }.

iso_parts([], []) -->
    [].
iso_parts([Letter-Unit|Units], Parts) -->
    (   exact_amount(Amount),
        [Letter]
    ->  { Part is Amount * Unit,
          Parts = [Part|Rest]
        }
    ;   { Parts = Rest }
    ),
    iso_parts(Units, Rest).

clock_duration(Total) -->
    figures([First|Rest]),
    { number_codes(Hours, [First|Rest]) },
    sixtieths(Minutes),
    (   sixtieths(Seconds)
    ->  exact_fraction(Fraction)
    ;   { Seconds = 0,
          Fraction = 0
        }
    ),
    { Total is Hours * 3600 + Minutes * 60 + Seconds + Fraction }.

sixtieths(Count) -->
    ":",
    figures([Tens, Ones]),
    { number_codes(Count, [Tens, Ones]),
      Count < 60
    }.

duration_parts(Previous, Seconds) -->
    exact_amount(Amount),
    run_of(`\s`, _),
    run_of(`abcdefghijklmnopqrstuvwxyz`, Letters),
    { atom_codes(Word, Letters),
      unit_seconds(Word, Previous, Unit)
    },
    run_of(`\s,`, _),
    (   duration_parts(Unit, Rest)
    ->  []
    ;   { Rest = 0 }
    ),
    { Seconds is Amount * Unit + Rest }.

% Only after hours is m minutes. Elsewhere it may be metres, or months.
unit_seconds(m, 3600, 60) :-
    !.
unit_seconds(Word, _, Seconds) :-
    member(Seconds-Words,
           [ 1-[s, sec, secs, second, seconds],
             60-[min, mins, minute, minutes],
             3600-[h, hr, hrs, hour, hours],
             86400-[d, day, days],
             604800-[w, wk, wks, week, weeks]
           ]),
    memberchk(Word, Words),
    !.

exact_amount(Amount) -->
    figures([First|Rest]),
    exact_fraction(Fraction),
    { number_codes(Whole, [First|Rest]),
      Amount is Whole + Fraction
    }.

exact_fraction(Fraction) -->
    (   ".",
        figures([First|Rest])
    ->  { number_codes(Numerator, [First|Rest]),
          length([First|Rest], Places),
          Fraction is Numerator rdiv 10^Places
        }
    ;   { Fraction = 0 }
    ).

run_of(Allowed, [Code|Codes]) -->
    [Code],
    { memberchk(Code, Allowed) },
    !,
    run_of(Allowed, Codes).
run_of(_, []) -->
    [].

                 /*******************************
                 *       REMARKS ON CELLS       *
                 *******************************/

% An empty cell and a mistyped category both make their column's facts false,
% which looks like a low or a common value.

% Remark is about a column(Name)-Cell pair whose column the rules need.
cell_remark(column(Name)-Raw, Remark) :-
    named_cell(Name-Raw, Column-Raw),
    is_needed_column(Column),
    read_cell(Raw, Cell),
    (   Cell == empty
    ->  Remark = empty_cell(Column)
    ;   column_categories(Column, Known),
        \+ ( member(Category, Known),
             is_category(Column, Category, Raw, Cell)
           )
    ->  Remark = new_category(Column, Raw)
    ).

is_needed_column(Column) :-
    sampled_facts(Needed),
    fact_column(Fact, Column, _),
    memberchk(Fact, Needed),
    !.

is_category(Column, Category, Raw, Cell) :-
    (   fact_column(_, Column, code(_))
    ->  code_key(Category, Key),
        code_key(Raw, Key)
    ;   read_cell(Category, Wanted),
        passes(equals(Wanted), Raw, Cell)
    ).

% A `missing` fact shows an empty cell, so that needs no warning.
warn_of_cell(Pair) :-
    (   cell_remark(Pair, Remark),
        \+ ( Remark = empty_cell(Column),
             fact_column(_, Column, missing)
           )
    ->  remark_text(Remark, Text),
        print_message(warning, format("~s", [Text]))
    ;   true
    ).

% Remark is about Scene, which the pairs in Given made.
scene_remark(Given, Scene, Remark) :-
    column_values(Column, _),
    once(column_remark(Given, Scene, Column, Remark)).
scene_remark(_, Scene, broken(A, B)) :-
    excludes(A, B),
    contradict(Scene, A-B).

column_remark(Given, _, Column, Remark) :-
    member(column(Name)-Raw, Given),
    named_cell(Name-Raw, Column-Raw),
    cell_remark(column(Name)-Raw, Remark).
column_remark(_, Scene, Column, empty_cell(Column)) :-
    fact_column(Fact, Column, missing),
    is_true(Scene, Fact),
    is_needed_column(Column).

remark_text(empty_cell(Column), Text) :-
    format(string(Text), "~q is empty here, so it counts as above no threshold and as none of the categories.",
           [Column]).
remark_text(new_category(Column, Raw), Text) :-
    format(string(Text), "~q holds ~q, which training never saw. Such a cell equals none of the categories.",
           [Column, Raw]).
remark_text(broken(A, B), Text) :-
    format(string(Text), "A constraint is broken: both ~q and ~q.", [A, B]).

                 /*******************************
                 *           TIMELINES          *
                 *******************************/

%!  alarms(+Timeline, -Episodes) is det.
%
%   Episodes has an episode(Alarm, Who, Start, End) for each time that an
%   enabled alarm, or not_watched, is on, in order of Start. Who is person(Id)
%   or `room`. End is the first moment without it, or `ongoing`.
%
%   Timeline is a list of Seconds-Facts in order of time. Beside the facts of
%   the room, Facts may hold:
%
%     - person(Id, Own), where the facts in Own take the place of the room's.
%       Own may hold unseen(Seconds), for someone so long out of sight.
%     - clock(Hour:Minute). With no clock, every alarm is within its hours.
%     - stale(Fact) or stale(column(Column)), if its sensor has no reading.
%     - fault, if a camera or anything else that the watching needs has failed.
%
%   With nobody in it, the room itself is decided.

alarms(Timeline, Episodes) :-
    timeline_decisions(Timeline, Decisions),
    episodes(Decisions, [], Found),
    Episodes = Found.

% On has the episodes whose end is still unbound.
episodes([], On, []) :-
    maplist(end_episode(ongoing), On).
episodes([decision(Seconds, _, Conditions)|Decisions], On0, Episodes) :-
    partition(goes_on(Conditions), On0, Lasting, Ended),
    maplist(end_episode(Seconds), Ended),
    convlist(new_episode(Lasting), Conditions, New),
    append(New, Later, Episodes),
    append(Lasting, New, On),
    episodes(Decisions, On, Later).

goes_on(Conditions, episode(Alarm, Who, Start, _)) :-
    memberchk(condition(Alarm, Who, Start), Conditions).

end_episode(End, episode(_, _, _, End)).

new_episode(Lasting, condition(Alarm, Who, Start), Episode) :-
    Episode = episode(Alarm, Who, Start, _),
    \+ memberchk(Episode, Lasting).

%!  track(+Timeline, -Moments) is det.
%!  track(+Timeline, -Moments, -Completed) is det.
%
%   Timeline is as for alarms/2, with no person/2. Moments has a
%   moment(Seconds, State, TrackedState, Alarm) for each of its entries.
%   Windows and combined facts are computed, in place of any that are given.
%   Completed has each entry's facts with those values, so that they can go to
%   why/2.
%
%   TrackedState follows State once that has lasted for the delay. Alarm is
%   `true` while any alarm but not_watched is on.

track(Timeline, Moments) :-
    track(Timeline, Moments, _).

track(Timeline, Moments, Completed) :-
    timeline_decisions(Timeline, Decisions),
    maplist(tracked_moment, Timeline, Decisions, Found, Filled),
    Moments = Found,
    Completed = Filled.

tracked_moment(Seconds-Facts, decision(_, Subjects, Conditions), Moment, Seconds-All) :-
    (   memberchk(person(Id, Own), Facts)
    ->  domain_error(fact_of_one_subject, person(Id, Own))
    ;   Subjects = [subject(room, Scene, State, Tracked)]
    ),
    (   member(condition(Name, _, _), Conditions),
        Name \== not_watched
    ->  Alarm = true
    ;   Alarm = false
    ),
    Moment = moment(Seconds, State, Tracked, Alarm),
    include(is_given_pair, Facts, Given),
    derived_facts(Derived),
    maplist(fact_pair(Scene), Derived, Computed),
    append(Given, Computed, All).

fact_pair(Scene, Fact, Fact-Value) :-
    fact_slot(Fact, Scene, Value).

timeline_decisions(Timeline, Decisions) :-
    must_be_pairs(Timeline),
    empty_memory(current, Memory),
    foldl(decide_entry, Timeline, Decisions, Memory, _).

decide_entry(Entry, Decision, Memory0, Memory) :-
    entry_moment(Entry, Moment),
    decide_moment(Moment, Decision, Memory0, Memory).

% Checks an entry of a timeline, and gives it the form that decide_moment/4
% takes.
entry_moment(Seconds-Facts, moment(Seconds, Room, People, Minute, Stale, Fault)) :-
    must_be(number, Seconds),
    must_be(list, Facts),
    partition(is_about_moment, Facts, Terms, Pairs),
    given_scene(Pairs, Given),
    findall(Id-Own, member(person(Id, Own), Terms), Listed),
    foldl(listed_person(Given), Listed, People, [], _),
    empty_scene(Nobody),
    own_scene(Nobody, Given, Room),
    (   People == []
    ->  require_sampled_facts(Room)
    ;   true
    ),
    close_scene(Room),
    clock_minute(Terms, Minute),
    findall(Fact, stale_fact(Terms, Fact), Stale),
    (   memberchk(fault, Terms)
    ->  Fault = true
    ;   Fault = false
    ).

is_about_moment(Term) :-
    nonvar(Term),
    moment_term(Term).

moment_term(person(_, _)).
moment_term(clock(_)).
moment_term(stale(_)).
moment_term(fault).

is_given_pair(Pair) :-
    Pair = _-_,
    \+ has_key(is_derived, Pair).

given_scene(Pairs, Scene) :-
    must_be_pairs(Pairs),
    include(is_given_pair, Pairs, Given),
    empty_scene(Scene),
    place_facts(Given, Scene).

listed_person(Room, Id-Own, present(person(Id), Scene, OwnFacts, Unseen), Ids, [Id|Ids]) :-
    must_be(ground, Id),
    (   memberchk(Id, Ids)
    ->  permission_error(repeat, person, Id)
    ;   must_be(list, Own)
    ),
    must_be(ground, Own),
    (   selectchk(unseen(Unseen), Own, Pairs)
    ->  must_be(between(0.0, inf), Unseen)
    ;   Unseen = 0,
        Pairs = Own
    ),
    given_scene(Pairs, Given),
    findall(Fact, (kb_fact(Fact), is_decided(Given, Fact)), OwnFacts),
    own_scene(Given, Room, Scene),
    require_sampled_facts(Scene),
    close_scene(Scene).

own_scene(Own, Room, Scene) :-
    compound_name_arguments(Own, scene, OwnValues),
    compound_name_arguments(Room, scene, RoomValues),
    maplist(own_value, OwnValues, RoomValues, Values),
    compound_name_arguments(Scene, scene, Values).

own_value(Own, Room, Value) :-
    (   nonvar(Own)
    ->  Value = Own
    ;   nonvar(Room)
    ->  Value = Room
    ;   true
    ).

require_sampled_facts(Scene) :-
    require_possible_columns(Scene),
    sampled_facts(Sampled),
    input_facts(Inputs),
    (   member(Fact, Sampled),
        fact_slot(Fact, Scene, Value),
        \+ float(Value),
        (   var(Value)
        ;   is_column_fact(Fact),
            memberchk(Fact, Inputs)
        )
    ->  require_fact(Fact, Value)
    ;   true
    ).

% The facts that were left out become unknown. The derived ones stay unbound.
close_scene(Scene) :-
    underived_values(Scene, Values),
    term_variables(Values, LeftOut),
    maplist(=(unknown), LeftOut).

clock_minute(Terms, Minute) :-
    (   memberchk(clock(Clock), Terms)
    ->  must_be(ground, Clock),
        (   Clock = Hours:Minutes
        ->  must_be(between(0, 23), Hours),
            must_be(between(0, 59), Minutes),
            minute_of_day(Clock, Minute)
        ;   type_error(time_of_day, Clock)
        )
    ;   Minute = unknown
    ).

stale_fact(Terms, Fact) :-
    member(stale(Source), Terms),
    must_be(ground, Source),
    (   Source = column(Name)
    ->  named_cell(Name-_, Column-_),
        (   fact_column(_, Column, _)
        ->  fact_column(Fact, Column, _)
        ;   existence_error(column, Name)
        )
    ;   kb_fact(Source)
    ->  Fact = Source
    ;   existence_error(fact, Source)
    ).

                 /*******************************
                 *     THE PEOPLE OF A ROOM     *
                 *******************************/

% A moment(Seconds, Room, People, Minute, Stale, Fault) has a
% present(Who, Scene, OwnFacts, UnseenSeconds) for each person. In its scenes,
% the derived facts are still unbound.
%
% Between moments, a followed(Who, LastPresent, Sight, Windows, Tracker,
% Watches) is kept for each person, in the order of their arrival.
%
% Meaning is `current`, or `old` for that of audit logs before format 3.

% Someone who drops out of the scene for no longer goes on as they were.
missing_seconds(3.0).

empty_memory(Meaning, memory(Meaning, never, [], [], Watches, [])) :-
    room_watches(Watches).

decide_moment(Moment, decision(Seconds, Subjects, Conditions), Memory0, Memory) :-
    Moment = moment(Seconds, Room, People, Minute, Stale, Fault),
    Memory0 = memory(Meaning, Before, Followed0, Forgotten0, Watches0, Cache0),
    Memory = memory(Meaning, Time, Followed, Forgotten, Watches, Cache),
    Time is float(Seconds),
    seconds_between(Before, Time, Elapsed),
    (   Elapsed < 0
    ->  domain_error(ascending_time, Seconds)
    ;   true
    ),
    resting_on(Stale, Resting),
    Now = now(Meaning, Seconds, Time, Minute, Resting),
    partition(is_forgotten(Followed0, Forgotten0), People, Gone, Counted),
    maplist(arg(1), Gone, Forgotten),
    (   Counted == []
    ->  Present = [present(room, Room, [], 0)]
    ;   Present = Counted
    ),
    admit(Present, Before, Followed0, Admitted),
    partition(has_left(Time, Present, Forgotten), Admitted, Left, Staying),
    foldl(step_person(Now, Elapsed, Present), Staying, Followed, Samples, Cache0, Cache),
    step_room(Now, Elapsed, Fault, Followed, Samples, Watches0, Watches),
    pairs_keys_values(Stepped, Followed, Samples),
    convlist(stepped_subject, Stepped, Subjects),
    convlist(lost_in_alarm(Seconds, Forgotten), Left, Lost),
    foldl(person_conditions, Followed, Conditions, OfRoom),
    watch_conditions(Watches, room, OfRoom, Lost).

seconds_between(Before, Time, Seconds) :-
    (   Before == never
    ->  Seconds = 0.0
    ;   Seconds is Time-Before
    ).

% Resting has Facts, and every fact that is computed from one of them.
resting_on([], []).
resting_on([Fact|Facts], Resting) :-
    derived_facts(Derived),
    foldl(add_if_resting, Derived, [Fact|Facts], Resting).

add_if_resting(Fact, Resting0, Resting) :-
    (   fact_input(Fact, Input),
        memberchk(Input, Resting0)
    ->  Resting = [Fact|Resting0]
    ;   Resting = Resting0
    ).

is_forgotten(Followed, Forgotten, present(Who, _, _, Unseen)) :-
    Unseen > 0,
    remembering(Seconds, SecondsInAlarm),
    (   memberchk(Who, Forgotten)
    ->  true
    ;   memberchk(followed(Who, _, _, _, _, Watches), Followed),
        has_alarm_on(Watches)
    ->  Unseen > SecondsInAlarm
    ;   Unseen > Seconds
    ).

has_left(Time, Present, Forgotten, Followed) :-
    Followed = followed(Who, LastPresent, _, _, _, _),
    \+ memberchk(present(Who, _, _, _), Present),
    (   was_unseen(Forgotten, Followed)
    ->  true
    ;   missing_seconds(Missing),
        is_longer(Time-LastPresent, Missing)
    ).

was_unseen(Forgotten, followed(Who, _, Sight, _, _, _)) :-
    (   Sight == unseen
    ->  true
    ;   memberchk(Who, Forgotten)
    ).

lost_in_alarm(Seconds, Forgotten, Followed, condition(not_watched, Who, Seconds)) :-
    Followed = followed(Who, _, _, _, _, Watches),
    was_unseen(Forgotten, Followed),
    has_alarm_on(Watches).

% A new id that comes just as another goes may be the same person, so it takes
% over their windows and waits. Anyone else who was not there a moment ago
% takes over the windows that are about the room.
admit(Present, Before, Followed0, Followed) :-
    include(was_present(Before), Followed0, Previous),
    exclude(is_present(Present), Previous, Departed),
    foldl(admit_one(Before, Previous), Present, Departed-Followed0, _-Followed).

is_present(Present, followed(Who, _, _, _, _, _)) :-
    memberchk(present(Who, _, _, _), Present).

was_present(Time, followed(_, LastPresent, _, _, _, _)) :-
    LastPresent == Time.

admit_one(Before, Previous, present(Who, _, OwnFacts, _), Departed0-Followed0, Departed-Followed) :-
    Known = followed(Who, _, _, _, _, _),
    (   memberchk(Known, Previous)
    ->  Departed = Departed0,
        Followed = Followed0
    ;   memberchk(Known, Followed0)
    ->  Departed = Departed0,
        take_room_windows(Previous, OwnFacts, Known, Returned),
        selectchk(Known, Followed0, Returned, Followed)
    ;   new_followed(Who, Before, New),
        (   Departed0 = [Predecessor|Departed]
        ->  take_place(Predecessor, New, Newcomer)
        ;   Departed = [],
            take_room_windows(Previous, OwnFacts, New, Newcomer)
        ),
        append(Followed0, [Newcomer], Followed)
    ).

new_followed(Who, Before, followed(Who, never, seen, Windows, Tracker, Watches)) :-
    new_windows(Windows),
    new_tracker(Before, Tracker),
    person_watches(Watches).

% The alarms that are on stay with the predecessor.
take_place(Predecessor, followed(Who, never, Sight, _, Tracker0, Watches0), Followed) :-
    Predecessor = followed(Other, Before, _, Windows, TheirTracker, TheirWatches),
    (   memberchk(room, [Who, Other])
    ->  Followed = followed(Who, never, Sight, Windows, Tracker0, Watches0)
    ;   Followed = followed(Who, Before, Sight, Windows, Tracker, Watches),
        TheirTracker = tracker(Tracked, Credits, _),
        (   state_alarm(Tracked)
        ->  Tracker = Tracker0
        ;   Tracker = tracker(Tracked, Credits, [])
        ),
        maplist(waiting_watch, TheirWatches, Watches)
    ).

waiting_watch(watch(Alarm, Theirs, _, _), watch(Alarm, Counter, off, clear)) :-
    (   Theirs = counter(Credit, _)
    ->  Counter = counter(Credit, 0.0)
    ;   Counter = tracker
    ).

take_room_windows([], _, Followed, Followed).
take_room_windows([followed(_, _, _, Theirs, _, _)|_], OwnFacts, Followed0, Followed) :-
    Followed0 = followed(Who, LastPresent, Sight, Windows0, Tracker, Watches),
    Followed = followed(Who, LastPresent, Sight, Windows, Tracker, Watches),
    resting_on(OwnFacts, Personal),
    maplist(own_or_their_window(Personal), Windows0, Theirs, Windows).

own_or_their_window(Personal, Fact-Own, Fact-Theirs, Fact-Window) :-
    (   memberchk(Fact, Personal)
    ->  Window = Own
    ;   Window = Theirs
    ).

% Sample is sample(Scene, State, Possible, Sight), or `missing`.
step_person(Now, RoomElapsed, Present, Followed0, Followed, Sample, Cache0, Cache) :-
    Now = now(Meaning, _, Time, _, Stale),
    Followed0 = followed(Who, LastPresent0, Sight0, Windows0, Tracker0, Watches0),
    Followed = followed(Who, LastPresent, Sight, Windows, Tracker, Watches),
    (   LastPresent0 == never
    ->  Elapsed = 0.0
    ;   Elapsed = RoomElapsed
    ),
    (   memberchk(present(Who, Scene, _, Unseen), Present)
    ->  LastPresent = Time,
        sight(Unseen, Sight),
        maplist(derive(Meaning, Time, Scene), Windows0, Windows),
        winner(Scene, State),
        open_states(Scene, State, Stale, Possible, Cache0, Cache),
        Sample = sample(Scene, State, Possible, Sight)
    ;   LastPresent = LastPresent0,
        Sight = Sight0,
        Windows = Windows0,
        Cache = Cache0,
        Sample = missing
    ),
    step_tracker(Tracker0, Meaning, Elapsed, Sample, Tracker),
    maplist(step_person_watch(Now, Elapsed, Sample, Tracker), Watches0, Watches).

sight(Unseen, Sight) :-
    (   Unseen > 0
    ->  Sight = unseen
    ;   Sight = seen
    ).

stepped_subject(Followed-sample(Scene, State, _, _), subject(Who, Scene, State, Tracked)) :-
    Followed = followed(Who, _, _, _, tracker(Tracked, _, _), _).

person_conditions(followed(Who, _, _, _, _, Watches), Conditions, More) :-
    watch_conditions(Watches, Who, Conditions, More).

                 /*******************************
                 *     DOUBT ABOUT A MOMENT     *
                 *******************************/

% With more unknown facts than this, the search for each state is cut short.
most_for_full_search(10).
most_inferences(2_000_000).
most_cached_scenes(16).

% Possible has State and the others that Scene leaves open. The rules take a
% stale fact for an empty cell, and it may be anything.
open_states(Scene, State, Stale, Possible, Cache0, Cache) :-
    states_left_open(Scene, State, OfScene, Cache0, Cache1),
    (   Stale == []
    ->  Possible = OfScene,
        Cache = Cache1
    ;   with_unknown(Stale, Scene, Doubted),
        winner(Doubted, Likeliest),
        states_left_open(Doubted, Likeliest, OfDoubted, Cache1, Cache),
        union(OfScene, OfDoubted, Possible)
    ).

with_unknown(Facts, Scene0, Scene) :-
    Scene0 =.. [Name|Values0],
    same_length(Values0, Values),
    Marked =.. [Name|Values],
    maplist(mark_unknown(Marked), Facts),
    maplist(unless_marked, Values0, Values),
    without_combined(Marked, Scene),
    combined_facts(Combined),
    maplist(compute_combined(Scene), Combined).

mark_unknown(Scene, Fact) :-
    fact_slot(Fact, Scene, unknown).

unless_marked(Value0, Value) :-
    (   var(Value)
    ->  Value = Value0
    ;   true
    ).

% A dead camera gives the same scene again and again, so Cache has the latest
% Scene-Possible that needed a search.
states_left_open(Scene, State, Possible, Cache0, Cache) :-
    (   \+ arg(_, Scene, unknown)
    ->  Possible = [State],
        Cache = Cache0
    ;   memberchk(Scene-Cached, Cache0)
    ->  Possible = Cached,
        Cache = Cache0
    ;   completion_choices(Scene, Choices),
        findall(Each, may_win(Scene, State, Choices, Each), Possible),
        add_to_cache(Scene-Possible, Cache0, Cache)
    ).

% A state that cannot be ruled out in time stays open, which is the safe side.
may_win(_, State, _, State).
may_win(Scene, State, Choices, Rival) :-
    Choices \== [],
    length(Choices, Count),
    most_for_full_search(Most),
    most_inferences(Limit),
    kb_state(Rival),
    Rival \== State,
    Search = once(completion(Scene, Choices, Rival, _)),
    (   Count =< Most
    ->  call(Search)
    ;   call_with_inference_limit(Search, Limit, _)
    ).

add_to_cache(Entry, Cache0, Cache) :-
    most_cached_scenes(Most),
    (   length(Cache0, Most)
    ->  Cache = [Entry]
    ;   Cache = [Entry|Cache0]
    ).

                 /*******************************
                 *            WINDOWS           *
                 *******************************/

% The tolerance in comparing times. In binary, 0.8-0.5 is just above 0.3.
edge_seconds(1.0e-9).

% A window passes over a run of unknown samples that is no longer than this
% share of its span, once that run has ended.
unknown_share(0.1).

has_lasted(Seconds, Span) :-
    edge_seconds(Edge),
    Seconds >= Span-Edge.

is_longer(Seconds, Span) :-
    edge_seconds(Edge),
    Seconds > Span+Edge.

% There is a Fact-window(First, Queue, Gaps) for each derived fact, though a
% combined fact never uses its own. First is the time of the first sample.
new_windows(Windows) :-
    derived_facts(Derived),
    findall(Fact-window(never, queue([], []), gaps(never, never)), member(Fact, Derived), Windows).

% Binds Fact in Scene.
derive(Meaning, Time, Scene, Fact-Window0, Fact-Window) :-
    (   fact_window(Fact, Kind, Literal, Span)
    ->  literal_value(Scene, Literal, Truth),
        step_window(Meaning, Kind, Span, Time-Truth, Window0, Window, Value),
        fact_slot(Fact, Scene, Value)
    ;   compute_combined(Scene, Fact),
        Window = Window0
    ).

step_window(Meaning, Kind, Span, Time-Truth, window(First0, Queue0, Gaps0), window(First, Queue, Gaps), Value) :-
    unless_never(First0, Time, First),
    (   Truth == unknown
    ->  note_gap(Meaning, Span, Time, Gaps0, Gaps),
        Queue1 = Queue0
    ;   Gaps0 = gaps(_, LastLong),
        Gaps = gaps(never, LastLong),
        enqueue(Kind, sample(Time, Truth, _), Queue0, Queue1)
    ),
    edge_seconds(Edge),
    Start is Time-Span-Edge,
    forget(Kind, Start, Queue1, Queue),
    (   Kind == held,
        Meaning == current,
        \+ has_lasted(Time-First, Span)
    ->  Value = 0.0
    ;   findall(Each, window_value(Queue, Gaps, Start, Each), Values),
        derived_value(Kind, Values, Value)
    ).

unless_never(Time, Default, Result) :-
    (   Time == never
    ->  Result = Default
    ;   Result = Time
    ).

% A gaps(Since, LastLong) has the start of the present run of unknown samples,
% and the time of the last sample that made a run too long to pass over.
note_gap(Meaning, Span, Time, gaps(Since0, LastLong0), gaps(Since, LastLong)) :-
    unless_never(Since0, Time, Since),
    unknown_share(Share),
    (   (   Meaning == old
        ;   is_longer(Time-Since, Share*Span)
        )
    ->  LastLong = Time
    ;   LastLong = LastLong0
    ).

% A queue(Older, Newer) holds a window's known samples in two stacks: Older has
% the earliest on top, and Newer the latest. Each sample(Time, Truth, Extreme)
% has the extreme of itself and those below it. A sample moves once, so the
% work does not depend on the window's length.
enqueue(Kind, Sample, queue(Older, Newer0), queue(Older, Newer)) :-
    push_sample(Kind, Sample, Newer0, Newer).

forget(Kind, Start, Queue0, Queue) :-
    (   Queue0 = queue([sample(Time, _, _)|Older], Newer),
        Time < Start
    ->  forget(Kind, Start, queue(Older, Newer), Queue)
    ;   Queue0 = queue([], Newer),
        Newer \== []
    ->  foldl(push_sample(Kind), Newer, [], Older),
        forget(Kind, Start, queue(Older, []), Queue)
    ;   Queue = Queue0
    ).

push_sample(Kind, sample(Time, Truth, _), Stack, [sample(Time, Truth, Extreme)|Stack]) :-
    (   Stack = [sample(_, _, Below)|_]
    ->  extreme(Kind, Truth, Below, Extreme)
    ;   Extreme = Truth
    ).

window_value(queue([sample(_, _, Extreme)|_], _), _, _, Extreme).
window_value(queue(_, [sample(_, _, Extreme)|_]), _, _, Extreme).
window_value(_, gaps(Since, _), _, unknown) :-
    Since \== never.
window_value(_, gaps(_, LastLong), Start, unknown) :-
    LastLong \== never,
    LastLong >= Start.

                 /*******************************
                 *       THE TRACKED STATE      *
                 *******************************/

% A tracker(Tracked, Credits, Untracked) has State-Seconds for each state's
% credit, and for each alarm state whose alarm is on, since it was tracked.
% Before its first sample, it is fresh(at_start) or fresh(newcomer).
new_tracker(Before, fresh(Arrival)) :-
    (   Before == never
    ->  Arrival = at_start
    ;   Arrival = newcomer
    ).

step_tracker(fresh(Arrival), _, _, Sample, tracker(Tracked, Credits, Untracked)) :-
    first_tracked(Sample, Arrival, Tracked),
    findall(State-0.0, kb_state(State), Credits),
    keep_tracked_alarm(Tracked, [], Untracked).
step_tracker(tracker(Old, Credits0, Untracked0), Meaning, Elapsed, Sample, tracker(Tracked, Credits, Untracked)) :-
    (   Sample = sample(_, State, Possible, _)
    ->  include(is_open_alarm(Meaning, State), Possible, Open),
        maplist(earn(Meaning, Elapsed, State, Old, Open), Credits0, Earned),
        follow_state(State, Old, Open, Earned, Tracked, Credits)
    ;   Open = [],
        maplist(lose_credit(Elapsed), Credits0, Credits),
        Tracked = Old
    ),
    convlist(within_release(Elapsed, Open), Untracked0, Untracked1),
    keep_tracked_alarm(Tracked, Untracked1, Untracked).

% While an alarm state waits for its delay, the first state with no alarm is
% tracked.
first_tracked(missing, _, Tracked) :-
    once(kb_state(Tracked)).
first_tracked(sample(_, State, _, _), Arrival, Tracked) :-
    (   (   wait_at_start
        ;   Arrival == newcomer
        ),
        state_alarm(State),
        tracking(Delay, _, _),
        is_longer(Delay, 0.0),
        kb_state(Quiet),
        \+ state_alarm(Quiet)
    ->  Tracked = Quiet
    ;   Tracked = State
    ).

is_open_alarm(current, State, Each) :-
    Each \== State,
    state_alarm(Each).

% A state earns a second of credit for each second that the rules give it, and
% loses one for each second that they do not. Doubt never ends an alarm.
earn(Meaning, Elapsed, State, Tracked, Open, Each-Credit0, Each-Credit) :-
    (   Each == Tracked
    ->  Credit = 0.0
    ;   gains(Meaning, State, Tracked, Each),
        \+ is_held_back(Tracked, Open, Each)
    ->  Credit is Credit0+Elapsed
    ;   stands_still(Tracked, Open, Each)
    ->  Credit = Credit0
    ;   lose_credit(Elapsed, Each-Credit0, Each-Credit)
    ).

lose_credit(Elapsed, State-Credit0, State-Credit) :-
    Credit is max(0.0, Credit0-Elapsed).

% States gain together against a tracked one of the other kind, so flickering
% among them delays nothing.
gains(Meaning, State, Tracked, Each) :-
    State \== Tracked,
    (   Each == State
    ->  true
    ;   state_alarm(Tracked)
    ->  Meaning == current,
        \+ state_alarm(State),
        \+ state_alarm(Each)
    ;   state_alarm(State),
        state_alarm(Each)
    ).

is_held_back(Tracked, Open, State) :-
    memberchk(Tracked, Open),
    \+ state_alarm(State).

stands_still(Tracked, Open, State) :-
    Open \== [],
    (   \+ state_alarm(State)
    ->  memberchk(Tracked, Open)
    ;   state_alarm(Tracked)
    ->  memberchk(State, Open)
    ;   true
    ).

follow_state(State, Old, Open, Earned, Tracked, Credits) :-
    (   State \== Old,
        \+ is_held_back(Old, Open, State),
        memberchk(State-Credit, Earned),
        change_delay(Old, State, Delay),
        has_lasted(Credit, Delay)
    ->  Tracked = State,
        maplist(credit_after_change(Old, State, Open), Earned, Credits)
    ;   Tracked = Old,
        Credits = Earned
    ).

change_delay(Old, New, Seconds) :-
    tracking(Delay, UnlikelyDelay, _),
    (   unlikely(Old, New)
    ->  Seconds is max(Delay, UnlikelyDelay)
    ;   Seconds = Delay
    ).

credit_after_change(Old, New, Open, State-Credit0, State-Credit) :-
    (   \+ state_alarm(Old),
        \+ state_alarm(New),
        stands_still(Old, Open, State)
    ->  Credit = Credit0
    ;   Credit = 0.0
    ).

within_release(Elapsed, Open, State-Seconds0, State-Seconds) :-
    (   memberchk(State, Open)
    ->  Seconds = Seconds0
    ;   Seconds is Seconds0+Elapsed,
        tracking(_, _, Release),
        \+ has_lasted(Seconds, Release)
    ).

keep_tracked_alarm(Tracked, Untracked0, Untracked) :-
    (   state_alarm(Tracked)
    ->  delete(Untracked0, Tracked-_, Others),
        Untracked = [Tracked-0.0|Others]
    ;   Untracked = Untracked0
    ).

                 /*******************************
                 *            ALARMS            *
                 *******************************/

% A watch(Alarm, Counter, Status, Verdict) follows one alarm.
%
%   - Counter is counter(Credit, ClearSeconds), or `tracker` for the alarm of
%     a state_alarm/1.
%   - Status is `off` or on(Start, DoubtSeconds).
%   - Verdict is that of the last moment: `clear`, `open`, holds(sure),
%     holds(unseen) for someone out of sight, or holds(unsure) if a state
%     outside the alarm's is possible too.
%
% Doubt never silences. An unknown literal counts as met. While an alarm is
% open, its counter stands still, and it does not end.

% Until not_watched. After so long in doubt, an alarm that is sure again is a
% new one.
blind_seconds(30.0).

% Until not_watched ends.
sight_seconds(5.0).

person_watches(Watches) :-
    findall(watch(State, tracker, off, clear), state_alarm(State), OfStates),
    findall(Watch, declared_watch(someone(_), Watch), Declared),
    append(OfStates, Declared, Watches).

room_watches([Blindness|Declared]) :-
    new_watch(not_watched, Blindness),
    findall(Watch, declared_watch(nobody(_), Watch), Declared).

declared_watch(About, Watch) :-
    enabled_alarm(Alarm, About, _),
    new_watch(Alarm, Watch).

new_watch(Alarm, watch(Alarm, counter(0.0, 0.0), off, clear)).

enabled_alarm(Alarm, About, When) :-
    alarm_when(Alarm, About, When),
    \+ alarm_disabled(Alarm).

has_alarm_on(Watches) :-
    memberchk(watch(_, _, on(_, _), _), Watches).

watch_conditions([], _, Conditions, Conditions).
watch_conditions([watch(Alarm, _, Status, _)|Watches], Who, Conditions0, Conditions) :-
    (   Status = on(Start, _)
    ->  Conditions0 = [condition(Alarm, Who, Start)|More]
    ;   Conditions0 = More
    ),
    watch_conditions(Watches, Who, More, Conditions).

step_person_watch(Now, Elapsed, Sample, tracker(_, _, Untracked), Watch0, Watch) :-
    Watch0 = watch(Alarm, Counter, Status0, _),
    (   Counter == tracker
    ->  person_verdict(Now, Sample, Alarm, [Alarm], [], Verdict),
        (   memberchk(Alarm-_, Untracked)
        ->  status_while_on(Now, Elapsed, Verdict, Status0, Status)
        ;   Status = off
        ),
        Watch = watch(Alarm, tracker, Status, Verdict)
    ;   once(alarm_when(Alarm, someone(States), When)),
        person_verdict(Now, Sample, Alarm, States, When, Verdict),
        step_watch(Now, Elapsed, Verdict, Watch0, Watch)
    ).

person_verdict(Now, Sample, Alarm, States, When, Verdict) :-
    (   may_be_in(States, Sample),
        applies(Now, Alarm, When, [Sample])
    ->  Sample = sample(_, State, _, Sight),
        (   \+ memberchk(State, States)
        ->  Verdict = open
        ;   \+ must_be_in(States, Sample)
        ->  Verdict = holds(unsure)
        ;   Sight == unseen
        ->  Verdict = holds(unseen)
        ;   Verdict = holds(sure)
        )
    ;   Verdict = clear
    ).

% The room is not watched while something has failed, or an alarm is in doubt.
step_room(Now, Elapsed, Fault, Followed, Samples, [Blindness0|Declared0], [Blindness|Declared]) :-
    maplist(step_nobody_watch(Now, Elapsed, Samples), Declared0, Declared),
    (   (   Fault == true
        ;   has_doubt(Declared)
        ;   member(followed(_, _, _, _, _, Watches), Followed),
            has_doubt(Watches)
        )
    ->  Verdict = holds(sure)
    ;   Verdict = clear
    ),
    step_watch(Now, Elapsed, Verdict, Blindness0, Blindness).

has_doubt(Watches) :-
    (   memberchk(watch(_, _, _, open), Watches)
    ->  true
    ;   memberchk(watch(_, _, _, holds(unsure)), Watches)
    ).

step_nobody_watch(Now, Elapsed, Samples, Watch0, Watch) :-
    Watch0 = watch(Alarm, _, _, _),
    once(alarm_when(Alarm, nobody(States), When)),
    (   \+ applies(Now, Alarm, When, Samples)
    ->  Verdict = clear
    ;   member(Sample, Samples),
        must_be_in(States, Sample)
    ->  Verdict = clear
    ;   member(Sample, Samples),
        may_be_in(States, Sample)
    ->  Verdict = open
    ;   Verdict = holds(sure)
    ),
    step_watch(Now, Elapsed, Verdict, Watch0, Watch).

may_be_in(States, sample(_, _, Possible, _)) :-
    member(State, Possible),
    memberchk(State, States),
    !.

must_be_in(States, sample(_, _, Possible, _)) :-
    subset(Possible, States).

% Alarm is within its hours, and someone meets its literals.
applies(now(_, _, _, Minute, Stale), Alarm, When, Samples) :-
    is_within_hours(Alarm, Minute),
    member(sample(Scene, _, _, _), Samples),
    \+ ( member(Literal, When),
         is_surely_false(Scene, Stale, Literal)
       ),
    !.

is_surely_false(Scene, Stale, Literal) :-
    literal_value(Scene, Literal, Truth),
    float(Truth),
    Truth =< 0.5,
    literal_fact(Literal, Fact),
    \+ memberchk(Fact, Stale).

is_within_hours(Alarm, Minute) :-
    (   Minute \== unknown,
        alarm_hours(Alarm, From, To)
    ->  minute_of_day(From, Start),
        minute_of_day(To, End),
        minute_of_day(24:0, Day),
        (Minute-Start) mod Day < (End-Start) mod Day
    ;   true
    ).

minute_of_day(Hours:Minutes, Minute) :-
    Minute is 60*Hours+Minutes.

step_watch(Now, Elapsed, Verdict, watch(Alarm, Counter0, Status0, _), watch(Alarm, Counter, Status, Verdict)) :-
    (   alarm_timing(Alarm, Delay, Release)
    ->  true
    ;   blind_seconds(Delay),
        sight_seconds(Release)
    ),
    (   Status0 == off
    ->  count_while_off(Verdict, Elapsed, Delay, Counter0, Counter, Switch)
    ;   count_while_on(Verdict, Elapsed, Release, Counter0, Counter, Switch)
    ),
    (   Switch == on
    ->  status_while_on(Now, Elapsed, Verdict, Status0, Status)
    ;   Status = off
    ).

% The credit rises while the alarm holds and falls while it is clear, so one
% odd sample does not reset it.
count_while_off(holds(_), Elapsed, Delay, counter(Credit0, _), counter(Credit, 0.0), Switch) :-
    Earned is Credit0+Elapsed,
    (   has_lasted(Earned, Delay)
    ->  Credit = 0.0,
        Switch = on
    ;   Credit = Earned,
        Switch = off
    ).
count_while_off(open, _, _, Counter, Counter, off).
count_while_off(clear, Elapsed, _, counter(Credit0, Clear), counter(Credit, Clear), off) :-
    Credit is max(0.0, Credit0-Elapsed).

count_while_on(holds(_), _, _, counter(Credit, _), counter(Credit, 0.0), on).
count_while_on(open, _, _, Counter, Counter, on).
count_while_on(clear, Elapsed, Release, counter(Credit, Clear0), counter(Credit, Clear), Switch) :-
    Clear is Clear0+Elapsed,
    (   has_lasted(Clear, Release)
    ->  Switch = off
    ;   Switch = on
    ).

status_while_on(now(_, Seconds, _, _, _), Elapsed, Verdict, Status0, on(Start, Doubt)) :-
    (   Status0 = on(Start0, Doubt0)
    ->  true
    ;   Start0 = Seconds,
        Doubt0 = 0.0
    ),
    (   Verdict == holds(sure),
        blind_seconds(Blind),
        has_lasted(Doubt0, Blind)
    ->  Start = Seconds
    ;   Start = Start0
    ),
    (   Verdict == holds(sure)
    ->  Doubt = 0.0
    ;   Verdict == clear
    ->  Doubt = Doubt0
    ;   Doubt is Doubt0+Elapsed
    ).

                 /*******************************
                 *     THE TABLES, UNFOLDED     *
                 *******************************/

% While this file loads, the tables at its top are unfolded into plain
% arithmetic. So what you read there is what runs, at the speed of code.

term_expansion(unfolded_tables, Clauses) :-
    findall(Fact, kb_fact(Fact), Facts),
    same_length(Facts, Values),
    compound_name_arguments(Scene, scene, Values),
    pairs_keys_values(Pairs, Facts, Values),
    used_facts(Used),
    include(has_key(is_among(Used)), Pairs, UsedPairs),
    scores_clause(Scene, UsedPairs, Scores),
    input_clauses(Scene, Pairs, Used, Inputs),
    derived_clauses(Scene, Pairs, Used, Derived),
    findall(Slot, slot_clause(Facts, Slot), Slots),
    patterns_clause(Scene, Pairs, Patterns),
    append([[empty_scene(Scene), Scores, Patterns], Inputs, Derived, Slots], Clauses).

is_among(Facts, Fact) :-
    memberchk(Fact, Facts).

% The input facts are those that a caller must give for one moment.
input_clauses(Scene, Pairs, Used, [input_facts(Inputs), Required]) :-
    reached_facts(combined_input, Used, Reached),
    exclude(is_combined, Reached, Inputs),
    include(has_key(is_among(Inputs)), Pairs, InputPairs),
    maplist(require_goal, InputPairs, Checks),
    goals_clause(require_input_facts(Scene), Checks, Required).

% Derived and combined facts are listed after those that they are computed
% from. The sampled facts are those that each moment of a timeline must give.
derived_clauses(Scene, Pairs, Used, Clauses) :-
    pairs_keys(Pairs, Facts),
    reached_facts(fact_input, Facts, Ordered),
    include(is_derived, Ordered, Derived),
    include(is_combined, Ordered, Combined),
    findall(Fact, alarm_fact(Fact), OfAlarms),
    append(Used, OfAlarms, Read),
    reached_facts(fact_input, Read, Needed),
    exclude(is_derived, Needed, Sampled),
    maplist(unless_combined, Pairs, Values),
    compound_name_arguments(Cleared, scene, Values),
    exclude(has_key(is_derived), Pairs, UnderivedPairs),
    pairs_values(UnderivedPairs, Underived),
    Clauses = [ derived_facts(Derived),
                combined_facts(Combined),
                sampled_facts(Sampled),
                without_combined(Scene, Cleared),
                underived_values(Scene, Underived)
              ].

alarm_fact(Fact) :-
    enabled_alarm(_, _, When),
    member(Literal, When),
    literal_fact(Literal, Fact).

% A pattern lists the truths that one cell gives to its column's facts.
patterns_clause(Scene, Pairs, column_patterns(Scene, Columns)) :-
    findall(Column-Cells, column_values(Column, Cells), Found),
    maplist(patterns_of_column(Pairs), Found, Columns).

patterns_of_column(Pairs, Column-Cells, patterns(Column, ItsPairs, Patterns)) :-
    findall(Fact, fact_column(Fact, Column, _), Facts),
    include(has_key(is_among(Facts)), Pairs, ItsPairs),
    findall(Truths,
            ( member(Cell, Cells),
              column_facts(Column, Cell, Settings),
              pairs_values(Settings, Truths)
            ),
            Patterns).

unless_combined(Fact-Value, Kept) :-
    (   is_combined(Fact)
    ->  true
    ;   Kept = Value
    ).

slot_clause(Facts, (fact_slot(Fact, Scene, Value) :- arg(Index, Scene, Value))) :-
    nth1(Index, Facts, Fact).
slot_clause([], (fact_slot(_, _, _) :- fail)).

require_goal(Fact-Value, (float(Value) -> true ; require_fact(Fact, Value))).

scores_clause(Scene, Used, Clause) :-
    maplist(confidence_goal, Used, Confidences, Reading),
    findall(Rule-Body, rule_body(Rule, Body), Rules),
    maplist(strength_goal(Confidences), Rules, Strengths, Multiplying),
    findall(State, kb_state(State), States),
    maplist(score_goal(Strengths), States, Scores, Summing),
    append([Reading, Multiplying, Summing], Goals),
    goals_clause(scene_scores(Scene, Scores), Goals, Clause).

confidence_goal(Fact-Value, Fact-Known, (float(Value) -> Known = Value ; Known = Prior)) :-
    fact_prior(Fact, Prior).

strength_goal(Confidences, Rule-Body, Rule-Strength, Strength is Product) :-
    foldl(times_literal(Confidences), Body, 1.0, Product).

times_literal(Confidences, Literal, Product, Product*Truth) :-
    literal_fact(Literal, Fact),
    memberchk(Fact-Confidence, Confidences),
    (   Literal = not(_)
    ->  Truth = 1.0-Confidence
    ;   Truth = Confidence
    ).

score_goal(Strengths, State, State-Score, Score is Sum) :-
    state_bias(State, Bias),
    foldl(plus_rule(State), Strengths, Bias, Sum).

plus_rule(State, Rule-Strength, Sum0, Sum) :-
    (   rule_weight(Rule, State, Weight)
    ->  Sum = Sum0+Weight*Strength
    ;   Sum = Sum0
    ).

goals_clause(Head, Goals, (Head :- Body)) :-
    comma_list(Body, [true|Goals]).

unfolded_tables.
