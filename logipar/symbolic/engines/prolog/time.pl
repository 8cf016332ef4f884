                 /*******************************
                 *           TIMELINES          *
                 *******************************/

%!  alarms(+Timeline, -Episodes) is det.
%
%   Episodes has an episode(Alarm, Who, Start, End) for each time that an
%   enabled alarm, or not_watched, is on, in order of Start. Who is person(Id)
%   or `room`. End is the first moment without it, or `ongoing`.
%
%   Timeline is a list of Seconds-Facts in order of time. Beside the facts of
%   the room, Facts may hold:
%
%     - person(Id, Own), where the facts in Own take the place of the room's.
%       Own may hold unseen(Seconds), for someone so long out of sight.
%     - clock(Hour:Minute). With no clock, every alarm is within its hours.
%     - stale(Fact) or stale(column(Column)), if its sensor has no reading.
%     - fault, if a camera or anything else that the watching needs has failed.
%
%   With nobody in it, the room itself is decided.

alarms(Timeline, Episodes) :-
    timeline_decisions(Timeline, Decisions),
    episodes(Decisions, [], Found),
    Episodes = Found.

% On has the episodes whose end is still unbound.
episodes([], On, []) :-
    maplist(end_episode(ongoing), On).
episodes([decision(Seconds, _, Conditions)|Decisions], On0, Episodes) :-
    partition(goes_on(Conditions), On0, Lasting, Ended),
    maplist(end_episode(Seconds), Ended),
    convlist(new_episode(Lasting), Conditions, New),
    append(New, Later, Episodes),
    append(Lasting, New, On),
    episodes(Decisions, On, Later).

goes_on(Conditions, episode(Alarm, Who, Start, _)) :-
    memberchk(condition(Alarm, Who, Start), Conditions).

end_episode(End, episode(_, _, _, End)).

new_episode(Lasting, condition(Alarm, Who, Start), Episode) :-
    Episode = episode(Alarm, Who, Start, _),
    \+ memberchk(Episode, Lasting).

%!  track(+Timeline, -Moments) is det.
%!  track(+Timeline, -Moments, -Completed) is det.
%
%   Timeline is as for alarms/2, with no person/2. Moments has a
%   moment(Seconds, State, TrackedState, Alarm) for each of its entries.
%   Windows and combined facts are computed, in place of any that are given.
%   Completed has each entry's facts with those values, so that they can go to
%   why/2.
%
%   TrackedState follows State once that has lasted for the delay. Alarm is
%   `true` while any alarm but not_watched is on.

track(Timeline, Moments) :-
    track(Timeline, Moments, _).

track(Timeline, Moments, Completed) :-
    timeline_decisions(Timeline, Decisions),
    maplist(tracked_moment, Timeline, Decisions, Found, Filled),
    Moments = Found,
    Completed = Filled.

tracked_moment(Seconds-Facts, decision(_, Subjects, Conditions), Moment, Seconds-All) :-
    (   memberchk(person(Id, Own), Facts)
    ->  domain_error(fact_of_one_subject, person(Id, Own))
    ;   Subjects = [subject(room, Scene, State, Tracked)]
    ),
    (   member(condition(Name, _, _), Conditions),
        Name \== not_watched
    ->  Alarm = true
    ;   Alarm = false
    ),
    Moment = moment(Seconds, State, Tracked, Alarm),
    include(is_given_pair, Facts, Given),
    derived_facts(Derived),
    maplist(fact_pair(Scene), Derived, Computed),
    append(Given, Computed, All).

fact_pair(Scene, Fact, Fact-Value) :-
    fact_slot(Fact, Scene, Value).

timeline_decisions(Timeline, Decisions) :-
    must_be_pairs(Timeline),
    empty_memory(current, Memory),
    foldl(decide_entry, Timeline, Decisions, Memory, _).

decide_entry(Entry, Decision, Memory0, Memory) :-
    entry_moment(Entry, Moment),
    decide_moment(Moment, Decision, Memory0, Memory).

% Checks an entry of a timeline, and gives it the form that decide_moment/4
% takes.
entry_moment(Seconds-Facts, moment(Seconds, Room, People, Minute, Stale, Fault)) :-
    must_be(number, Seconds),
    must_be(list, Facts),
    partition(is_about_moment, Facts, Terms, Pairs),
    given_scene(Pairs, Given),
    findall(Id-Own, member(person(Id, Own), Terms), Listed),
    foldl(listed_person(Given), Listed, People, [], _),
    empty_scene(Nobody),
    own_scene(Nobody, Given, Room),
    (   People == []
    ->  require_sampled_facts(Room)
    ;   true
    ),
    close_scene(Room),
    clock_minute(Terms, Minute),
    findall(Fact, stale_fact(Terms, Fact), Stale),
    (   memberchk(fault, Terms)
    ->  Fault = true
    ;   Fault = false
    ).

is_about_moment(Term) :-
    nonvar(Term),
    moment_term(Term).

moment_term(person(_, _)).
moment_term(clock(_)).
moment_term(stale(_)).
moment_term(fault).

is_given_pair(Pair) :-
    Pair = _-_,
    \+ has_key(is_derived, Pair).

given_scene(Pairs, Scene) :-
    must_be_pairs(Pairs),
    include(is_given_pair, Pairs, Given),
    empty_scene(Scene),
    place_facts(Given, Scene).

listed_person(Room, Id-Own, present(person(Id), Scene, OwnFacts, Unseen), Ids, [Id|Ids]) :-
    must_be(ground, Id),
    (   memberchk(Id, Ids)
    ->  permission_error(repeat, person, Id)
    ;   must_be(list, Own)
    ),
    must_be(ground, Own),
    (   selectchk(unseen(Unseen), Own, Pairs)
    ->  must_be(between(0.0, inf), Unseen)
    ;   Unseen = 0,
        Pairs = Own
    ),
    given_scene(Pairs, Given),
    findall(Fact, (kb_fact(Fact), is_decided(Given, Fact)), OwnFacts),
    own_scene(Given, Room, Scene),
    require_sampled_facts(Scene),
    close_scene(Scene).

own_scene(Own, Room, Scene) :-
    compound_name_arguments(Own, scene, OwnValues),
    compound_name_arguments(Room, scene, RoomValues),
    maplist(own_value, OwnValues, RoomValues, Values),
    compound_name_arguments(Scene, scene, Values).

own_value(Own, Room, Value) :-
    (   nonvar(Own)
    ->  Value = Own
    ;   nonvar(Room)
    ->  Value = Room
    ;   true
    ).

require_sampled_facts(Scene) :-
    require_possible_columns(Scene),
    sampled_facts(Sampled),
    input_facts(Inputs),
    (   member(Fact, Sampled),
        fact_slot(Fact, Scene, Value),
        \+ float(Value),
        (   var(Value)
        ;   is_column_fact(Fact),
            memberchk(Fact, Inputs)
        )
    ->  require_fact(Fact, Value)
    ;   true
    ).

% The facts that were left out become unknown. The derived ones stay unbound.
close_scene(Scene) :-
    underived_values(Scene, Values),
    term_variables(Values, LeftOut),
    maplist(=(unknown), LeftOut).

clock_minute(Terms, Minute) :-
    (   memberchk(clock(Clock), Terms)
    ->  must_be(ground, Clock),
        (   Clock = Hours:Minutes
        ->  must_be(between(0, 23), Hours),
            must_be(between(0, 59), Minutes),
            minute_of_day(Clock, Minute)
        ;   type_error(time_of_day, Clock)
        )
    ;   Minute = unknown
    ).

stale_fact(Terms, Fact) :-
    member(stale(Source), Terms),
    must_be(ground, Source),
    (   Source = column(Name)
    ->  named_cell(Name-_, Column-_),
        (   fact_column(_, Column, _)
        ->  fact_column(Fact, Column, _)
        ;   existence_error(column, Name)
        )
    ;   kb_fact(Source)
    ->  Fact = Source
    ;   existence_error(fact, Source)
    ).
