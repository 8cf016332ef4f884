% Logi-PAR knowledge base, format 1
% fingerprint: 927b4e7fc4e7fb9f55903a17211276bf8adaedbca78409bc2baf9a30687fa9ec
%
% Weighted rules over probabilistic facts, for SWI-Prolog. This is research
% software, not a medical device. To audit the rules, read down to the shared
% runtime. `logipar verify RULES --kb FILE` checks this file against them.
%
% Facts is a list of Fact-Value. A value is a number from 0 to 1, `true`,
% `false` or `unknown`, which reads as the fact's prior. column(Column)-Cell
% gives all the facts that read a table's column. Load this file and try:
%
%     ?- ward:example(Facts), print_why(Facts).
%     ?- ward:example(Facts), posterior(Facts, Pairs).
%     ?- ward:example(Facts), why_not(Facts, walking, Stopped).
%     ?- ward:example(Facts), track([0-Facts, 5-Facts], Moments).

:- module(ward,
          [ classify/2, posterior/2, fires/3, why/2, why_not/3, print_why/1,
            what_if/3, counterfactual/3, counterfactual/4, counterfactuals/3,
            possible/2, bounds/3, settles/2, record_facts/2, track/2, track/3,
            kb_fact/1, kb_state/1, rule_body/2, rule_weight/3
          ]).
:- discontiguous rule_body/2, rule_weight/3.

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
% and  the bed rail is down
% and  not (a caregiver is present)
% then unattended_exit +6
rule_body(exit_alone, [edge_sit, rail_down, not(caregiver)]).
rule_weight(exit_alone, unattended_exit, 6.0).

% If   the patient stands
% and  not (a walking frame is in the room)
% and  not (a caregiver is present)
% then unattended_exit +9
rule_body(up_unaided, [standing, not(walker), not(caregiver)]).
rule_weight(up_unaided, unattended_exit, 9.0).

% If   the patient stands
% then walking +5
rule_body(up, [standing]).
rule_weight(up, walking, 5.0).

% If   a caregiver holds the patient
% then assisted +8
rule_body(helped, [support_contact]).
rule_weight(helped, assisted, 8.0).

% If   the patient is on the floor
% then fall +12
rule_body(down, [on_floor]).
rule_weight(down, fall, 12.0).

% A state's score when no rule fires.

state_bias(in_bed, 2.0).
state_bias(walking, 0.0).
state_bias(assisted, 0.0).
state_bias(unattended_exit, 0.0).
state_bias(fall, 0.0).

%!  kb_state(?State) is nondet.
%
%   A tie goes to the state listed first.

kb_state(in_bed).
kb_state(walking).
kb_state(assisted).
kb_state(unattended_exit).
kb_state(fall).

% The states that call for help.

state_alarm(unattended_exit).
state_alarm(fall).

% For track/2, in seconds: the delay, that of an unlikely change, and the release.

tracking(0.0, 0.0, 0.0).

                 /*******************************
                 *          THE FACTS           *
                 *******************************/

%!  kb_fact(?Fact) is nondet.

kb_fact(lying_in_bed).
kb_fact(sitting_up).
kb_fact(edge_sit).
kb_fact(standing).
kb_fact(on_floor).
kb_fact(rail_down).
kb_fact(caregiver).
kb_fact(support_contact).
kb_fact(walker).
kb_fact(call_light).
kb_fact(door_open).
kb_fact(wet_floor).

% What a fact reads as when it is unknown.

fact_prior(lying_in_bed, 0.15).
fact_prior(sitting_up, 0.15).
fact_prior(edge_sit, 0.3).
fact_prior(standing, 0.3).
fact_prior(on_floor, 0.1).
fact_prior(rail_down, 0.5).
fact_prior(caregiver, 0.4).
fact_prior(support_contact, 0.2).
fact_prior(walker, 0.5).
fact_prior(call_light, 0.5).
fact_prior(door_open, 0.5).
fact_prior(wet_floor, 0.5).

% The constraints: literals that cannot both be true.

excludes(lying_in_bed, sitting_up).
excludes(edge_sit, lying_in_bed).
excludes(lying_in_bed, standing).
excludes(lying_in_bed, on_floor).
excludes(edge_sit, sitting_up).
excludes(sitting_up, standing).
excludes(on_floor, sitting_up).
excludes(edge_sit, standing).
excludes(edge_sit, on_floor).
excludes(on_floor, standing).
excludes(not(caregiver), support_contact).

% Words, for print_why/1.

state_label(in_bed, "in_bed").
state_label(walking, "walking").
state_label(assisted, "assisted").
state_label(unattended_exit, "unattended_exit").
state_label(fall, "fall").

literal_words(edge_sit, "the patient sits on the edge of the bed").
literal_words(rail_down, "the bed rail is down").
literal_words(not(caregiver), "not (a caregiver is present)").
literal_words(standing, "the patient stands").
literal_words(not(walker), "not (a walking frame is in the room)").
literal_words(support_contact, "a caregiver holds the patient").
literal_words(on_floor, "the patient is on the floor").

% The facts for the queries at the top.

example([edge_sit-true, standing-false, on_floor-false, rail_down-true,
         caregiver-false, support_contact-false, walker-false]).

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
%
%   State has the highest score. A tie goes to the state listed first.

classify(Facts, State) :-
    facts_scene(Facts, Scene),
    winner(Scene, Winner),
    State = Winner.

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
    (   memberchk(Truths, Patterns)
    ->  true
    ;   include(has_known_value, Pairs, Given),
        throw(error(domain_error(facts_of_one_cell(Column), Given),
                    context(_, 'no cell gives these together; use record_facts/2')))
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

possible(Facts, State) :-
    facts_scene(Facts, Scene),
    (   var(State)
    ->  true
    ;   must_be_state(State)
    ),
    findall(State, possible_state(Scene, State), States),
    member(State, States).

possible_state(Scene, State) :-
    winner(Scene, Predicted),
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
              can_be_set(Fact),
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
    facts_scene(Facts, Scene),
    completion_choices(Scene, Choices),
    length(Choices, Count),
    (   Count =< 16
    ->  findall(Posterior,
                ( (   Filled = Scene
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
    facts_scene(Facts, Scene),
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
                 *             TIME             *
                 *******************************/

%!  track(+Timeline, -Moments) is det.
%!  track(+Timeline, -Moments, -Completed) is det.
%
%   Timeline is a list of Seconds-Facts in order of time, and Moments has a
%   moment(Seconds, State, TrackedState, Alarm) for each. Windows and combined
%   facts are computed, in place of any that are given. Completed is Timeline
%   with their values, so each of its Facts can go to why/2.
%
%   TrackedState follows State once that has lasted for the delay. Alarm is
%   `true` while it is an alarm state, and until the release has passed. With
%   wait_at_start/0, an alarm state must last for the delay at the start of
%   Timeline too.

track(Timeline, Moments) :-
    track(Timeline, Moments, _).

track(Timeline, Moments, Completed) :-
    empty_memory(Memory),
    track_on(Timeline, Found, Filled, Memory, _),
    Moments = Found,
    Completed = Filled.

% A long timeline can be taken a piece at a time, with Memory between them.
track_on(Timeline, Moments, Completed, Memory0, Memory) :-
    must_be_pairs(Timeline),
    foldl(next_moment, Timeline, Moments, Completed, Memory0, Memory).

% There is a history for each derived fact, though only windows add to theirs.
empty_memory(memory(Histories, start)) :-
    derived_facts(Derived),
    findall(history([], [], never), member(_, Derived), Histories).

next_moment(Seconds-Facts, Moment, Seconds-All, memory(Histories0, Filter0), memory(Histories, Filter)) :-
    must_be(number, Seconds),
    must_be_pairs(Facts),
    Time is float(Seconds),
    (   Filter0 = filter(Before, _, _, _),
        Time < Before
    ->  domain_error(ascending_time, Seconds)
    ;   true
    ),
    exclude(has_key(is_derived), Facts, Given),
    sample_scene(Given, Scene),
    derived_facts(Derived),
    maplist(derive(Time, Scene), Derived, Computed, Histories0, Histories),
    require_input_facts(Scene),
    append(Given, Computed, All),
    winner(Scene, State),
    filter_step(Filter0, Time, State, Filter),
    filter_alarm(Filter, Tracked, Alarm),
    Moment = moment(Seconds, State, Tracked, Alarm).

sample_scene(Given, Scene) :-
    empty_scene(Scene),
    place_facts(Given, Scene),
    require_possible_columns(Scene),
    sampled_facts(Sampled),
    (   member(Fact, Sampled),
        fact_slot(Fact, Scene, Value),
        var(Value)
    ->  existence_error(value_for_fact, Fact)
    ;   true
    ).

derive(Time, Scene, Fact, Fact-Value, History0, History) :-
    fact_slot(Fact, Scene, Value),
    (   fact_window(Fact, Kind, Literal, Seconds)
    ->  literal_value(Scene, Literal, Truth),
        Start is Time-Seconds-1.0e-9,
        remember(Kind, Time, Truth, History0, History1),
        forget(Kind, Start, History1, History),
        findall(Each, history_value(History, Start, Each), Values),
        derived_value(Kind, Values, Value)
    ;   compute_combined(Scene, Fact),
        History = History0
    ).

% A history(Older, Newer, LastUnknown) holds a window's known samples as a
% queue of two stacks: Older has the earliest on top, and Newer the latest.
% Each sample(Time, Truth, Extreme) has the extreme of itself and those below
% it. A sample moves once, so the work does not depend on the window's length.
remember(Kind, Time, Truth, history(Older, Newer0, LastUnknown), History) :-
    (   Truth == unknown
    ->  History = history(Older, Newer0, Time)
    ;   push_sample(Kind, sample(Time, Truth, _), Newer0, Newer),
        History = history(Older, Newer, LastUnknown)
    ).

forget(Kind, Start, History0, History) :-
    (   History0 = history([sample(Time, _, _)|Older], Newer, LastUnknown),
        Time < Start
    ->  forget(Kind, Start, history(Older, Newer, LastUnknown), History)
    ;   History0 = history([], Newer, LastUnknown),
        Newer \== []
    ->  foldl(push_sample(Kind), Newer, [], Older),
        forget(Kind, Start, history(Older, [], LastUnknown), History)
    ;   History = History0
    ).

push_sample(Kind, sample(Time, Truth, _), Stack, [sample(Time, Truth, Extreme)|Stack]) :-
    (   Stack = [sample(_, _, Below)|_]
    ->  extreme(Kind, Truth, Below, Extreme)
    ;   Extreme = Truth
    ).

history_value(history([sample(_, _, Extreme)|_], _, _), _, Extreme).
history_value(history(_, [sample(_, _, Extreme)|_], _), _, Extreme).
history_value(history(_, _, LastUnknown), Start, unknown) :-
    LastUnknown \== never,
    LastUnknown >= Start.

filter_alarm(filter(Time, Tracked, _, LastAlarm), Tracked, Alarm) :-
    tracking(_, _, Release),
    (   (   state_alarm(Tracked)
        ;   LastAlarm \== never,
            Time-LastAlarm < Release-1.0e-9
        )
    ->  Alarm = true
    ;   Alarm = false
    ).

% A state earns a second of credit for each second that the rules give it, and
% loses one for each second that they do not.
filter_step(start, Time, State, Filter) :-
    findall(Each-0.0, kb_state(Each), Credits),
    first_tracked(State, First),
    filter_step(filter(Time, First, Credits, never), Time, State, Filter).
filter_step(filter(Before, Old, Credits0, LastAlarm0), Time, State, filter(Time, Tracked, Credits, LastAlarm)) :-
    Passed is Time-Before,
    maplist(earn(Passed, State, Old), Credits0, Earned),
    memberchk(State-Credit, Earned),
    tracking(Delay, UnlikelyDelay, _),
    (   unlikely(Old, State)
    ->  Wait is max(Delay, UnlikelyDelay)
    ;   Wait = Delay
    ),
    (   State \== Old,
        Credit >= Wait-1.0e-9
    ->  Tracked = State,
        findall(Each-0.0, kb_state(Each), Credits)
    ;   Tracked = Old,
        Credits = Earned
    ),
    (   state_alarm(Tracked)
    ->  LastAlarm = Time
    ;   LastAlarm = LastAlarm0
    ).

% While an alarm state waits at the start, the first state with no alarm is
% tracked.
first_tracked(State, Tracked) :-
    (   wait_at_start,
        state_alarm(State),
        tracking(Delay, _, _),
        Delay > 1.0e-9,
        kb_state(Quiet),
        \+ state_alarm(Quiet)
    ->  Tracked = Quiet
    ;   Tracked = State
    ).

% Until one is tracked, the alarm states earn together.
earn(Passed, State, Tracked, Each-Credit0, Each-Credit) :-
    (   Each == Tracked
    ->  Credit = 0.0
    ;   (   Each == State
        ;   state_alarm(Each),
            state_alarm(State),
            \+ state_alarm(Tracked)
        )
    ->  Credit is Credit0+Passed
    ;   Credit is max(0.0, Credit0-Passed)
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
    reached_facts(fact_input, Used, Needed),
    exclude(is_derived, Needed, Sampled),
    maplist(unless_combined, Pairs, Values),
    compound_name_arguments(Cleared, scene, Values),
    Clauses = [ derived_facts(Derived),
                combined_facts(Combined),
                sampled_facts(Sampled),
                without_combined(Scene, Cleared)
              ].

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
