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
