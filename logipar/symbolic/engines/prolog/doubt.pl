                 /*******************************
                 *     DOUBT ABOUT A MOMENT     *
                 *******************************/

% With more unknown facts than this, the search for each state is cut short.
most_for_full_search(10).
most_inferences(2_000_000).
most_cached_scenes(16).

% Possible has State and the others that Scene leaves open. The rules take a
% stale fact for an empty cell, so one that they use leaves every state open.
% A dead camera gives the same scene again and again, so Cache has the latest
% Scene-Possible that needed a search.
open_states(Scene, State, Stale, Possible, Cache0, Cache) :-
    (   Stale \== [],
        rule_body(_, Body),
        member(Literal, Body),
        literal_fact(Literal, Fact),
        memberchk(Fact, Stale)
    ->  findall(Each, kb_state(Each), Possible),
        Cache = Cache0
    ;   \+ arg(_, Scene, unknown)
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
