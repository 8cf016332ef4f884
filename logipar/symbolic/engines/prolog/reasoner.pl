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
