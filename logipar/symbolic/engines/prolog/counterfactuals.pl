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
