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
