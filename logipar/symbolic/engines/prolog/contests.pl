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
