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
