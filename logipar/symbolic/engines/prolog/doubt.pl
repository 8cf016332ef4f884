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
