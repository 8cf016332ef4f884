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
