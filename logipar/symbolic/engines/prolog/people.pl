                 /*******************************
                 *     THE PEOPLE OF A ROOM     *
                 *******************************/

% A moment(Seconds, Room, People, Minute, Stale, Fault) has a
% present(Who, Scene, OwnFacts, UnseenSeconds) for each person. In its scenes,
% the derived facts are still unbound.
%
% Between moments, a followed(Who, LastPresent, Sight, Windows, Tracker,
% Watches) is kept for each person, in the order of their arrival.
%
% Meaning is `current`, or `old` for that of audit logs before format 3.

% Someone who drops out of the scene for no longer goes on as they were.
missing_seconds(3.0).

empty_memory(Meaning, memory(Meaning, never, [], [], Watches, [])) :-
    room_watches(Watches).

decide_moment(Moment, decision(Seconds, Subjects, Conditions), Memory0, Memory) :-
    Moment = moment(Seconds, Room, People, Minute, Stale, Fault),
    Memory0 = memory(Meaning, Before, Followed0, Forgotten0, Watches0, Cache0),
    Memory = memory(Meaning, Time, Followed, Forgotten, Watches, Cache),
    Time is float(Seconds),
    seconds_between(Before, Time, Elapsed),
    (   Elapsed < 0
    ->  domain_error(ascending_time, Seconds)
    ;   true
    ),
    resting_on(Stale, Resting),
    Now = now(Meaning, Seconds, Time, Minute, Resting),
    partition(is_forgotten(Followed0, Forgotten0), People, Gone, Counted),
    maplist(arg(1), Gone, Forgotten),
    (   Counted == []
    ->  Present = [present(room, Room, [], 0)]
    ;   Present = Counted
    ),
    admit(Present, Before, Followed0, Admitted),
    partition(has_left(Time, Present, Forgotten), Admitted, Left, Staying),
    foldl(step_person(Now, Elapsed, Present), Staying, Followed, Samples, Cache0, Cache),
    step_room(Now, Elapsed, Fault, Followed, Samples, Watches0, Watches),
    pairs_keys_values(Stepped, Followed, Samples),
    convlist(stepped_subject, Stepped, Subjects),
    convlist(lost_in_alarm(Seconds, Forgotten), Left, Lost),
    foldl(person_conditions, Followed, Conditions, OfRoom),
    watch_conditions(Watches, room, OfRoom, Lost).

seconds_between(Before, Time, Seconds) :-
    (   Before == never
    ->  Seconds = 0.0
    ;   Seconds is Time-Before
    ).

% Resting has Facts, and every fact that is computed from one of them.
resting_on([], []).
resting_on([Fact|Facts], Resting) :-
    derived_facts(Derived),
    foldl(add_if_resting, Derived, [Fact|Facts], Resting).

add_if_resting(Fact, Resting0, Resting) :-
    (   fact_input(Fact, Input),
        memberchk(Input, Resting0)
    ->  Resting = [Fact|Resting0]
    ;   Resting = Resting0
    ).

is_forgotten(Followed, Forgotten, present(Who, _, _, Unseen)) :-
    Unseen > 0,
    remembering(Seconds, SecondsInAlarm),
    (   memberchk(Who, Forgotten)
    ->  true
    ;   memberchk(followed(Who, _, _, _, _, Watches), Followed),
        has_alarm_on(Watches)
    ->  Unseen > SecondsInAlarm
    ;   Unseen > Seconds
    ).

has_left(Time, Present, Forgotten, Followed) :-
    Followed = followed(Who, LastPresent, _, _, _, _),
    \+ memberchk(present(Who, _, _, _), Present),
    (   was_unseen(Forgotten, Followed)
    ->  true
    ;   missing_seconds(Missing),
        is_longer(Time-LastPresent, Missing)
    ).

was_unseen(Forgotten, followed(Who, _, Sight, _, _, _)) :-
    (   Sight == unseen
    ->  true
    ;   memberchk(Who, Forgotten)
    ).

lost_in_alarm(Seconds, Forgotten, Followed, condition(not_watched, Who, Seconds)) :-
    Followed = followed(Who, _, _, _, _, Watches),
    was_unseen(Forgotten, Followed),
    has_alarm_on(Watches).

% A new id that comes just as another goes may be the same person, so it takes
% over their windows and waits. Anyone else who was not there a moment ago
% takes over the windows that are about the room.
admit(Present, Before, Followed0, Followed) :-
    include(was_present(Before), Followed0, Previous),
    exclude(is_present(Present), Previous, Departed),
    foldl(admit_one(Before, Previous), Present, Departed-Followed0, _-Followed).

is_present(Present, followed(Who, _, _, _, _, _)) :-
    memberchk(present(Who, _, _, _), Present).

was_present(Time, followed(_, LastPresent, _, _, _, _)) :-
    LastPresent == Time.

admit_one(Before, Previous, present(Who, _, OwnFacts, _), Departed0-Followed0, Departed-Followed) :-
    Known = followed(Who, _, _, _, _, _),
    (   memberchk(Known, Previous)
    ->  Departed = Departed0,
        Followed = Followed0
    ;   memberchk(Known, Followed0)
    ->  Departed = Departed0,
        take_room_windows(Previous, OwnFacts, Known, Returned),
        selectchk(Known, Followed0, Returned, Followed)
    ;   new_followed(Who, Before, New),
        (   Departed0 = [Predecessor|Departed]
        ->  take_place(Predecessor, New, Newcomer)
        ;   Departed = [],
            take_room_windows(Previous, OwnFacts, New, Newcomer)
        ),
        append(Followed0, [Newcomer], Followed)
    ).

new_followed(Who, Before, followed(Who, never, seen, Windows, Tracker, Watches)) :-
    new_windows(Windows),
    new_tracker(Before, Tracker),
    person_watches(Watches).

% The alarms that are on stay with the predecessor.
take_place(Predecessor, followed(Who, never, Sight, _, Tracker0, Watches0), Followed) :-
    Predecessor = followed(Other, Before, _, Windows, TheirTracker, TheirWatches),
    (   memberchk(room, [Who, Other])
    ->  Followed = followed(Who, never, Sight, Windows, Tracker0, Watches0)
    ;   Followed = followed(Who, Before, Sight, Windows, Tracker, Watches),
        TheirTracker = tracker(Tracked, Credits, _),
        (   state_alarm(Tracked)
        ->  Tracker = Tracker0
        ;   Tracker = tracker(Tracked, Credits, [])
        ),
        maplist(waiting_watch, TheirWatches, Watches)
    ).

waiting_watch(watch(Alarm, Theirs, _, _), watch(Alarm, Counter, off, clear)) :-
    (   Theirs = counter(Credit, _)
    ->  Counter = counter(Credit, 0.0)
    ;   Counter = tracker
    ).

take_room_windows([], _, Followed, Followed).
take_room_windows([followed(_, _, _, Theirs, _, _)|_], OwnFacts, Followed0, Followed) :-
    Followed0 = followed(Who, LastPresent, Sight, Windows0, Tracker, Watches),
    Followed = followed(Who, LastPresent, Sight, Windows, Tracker, Watches),
    resting_on(OwnFacts, Personal),
    maplist(own_or_their_window(Personal), Windows0, Theirs, Windows).

own_or_their_window(Personal, Fact-Own, Fact-Theirs, Fact-Window) :-
    (   memberchk(Fact, Personal)
    ->  Window = Own
    ;   Window = Theirs
    ).

% Sample is sample(Scene, State, Possible, Sight), or `missing`.
step_person(Now, RoomElapsed, Present, Followed0, Followed, Sample, Cache0, Cache) :-
    Now = now(Meaning, _, Time, _, Stale),
    Followed0 = followed(Who, LastPresent0, Sight0, Windows0, Tracker0, Watches0),
    Followed = followed(Who, LastPresent, Sight, Windows, Tracker, Watches),
    (   LastPresent0 == never
    ->  Elapsed = 0.0
    ;   Elapsed = RoomElapsed
    ),
    (   memberchk(present(Who, Scene, _, Unseen), Present)
    ->  LastPresent = Time,
        sight(Unseen, Sight),
        maplist(derive(Meaning, Time, Scene), Windows0, Windows),
        winner(Scene, State),
        open_states(Scene, State, Stale, Possible, Cache0, Cache),
        Sample = sample(Scene, State, Possible, Sight)
    ;   LastPresent = LastPresent0,
        Sight = Sight0,
        Windows = Windows0,
        Cache = Cache0,
        Sample = missing
    ),
    step_tracker(Tracker0, Meaning, Elapsed, Sample, Tracker),
    maplist(step_person_watch(Now, Elapsed, Sample, Tracker), Watches0, Watches).

sight(Unseen, Sight) :-
    (   Unseen > 0
    ->  Sight = unseen
    ;   Sight = seen
    ).

stepped_subject(Followed-sample(Scene, State, _, _), subject(Who, Scene, State, Tracked)) :-
    Followed = followed(Who, _, _, _, tracker(Tracked, _, _), _).

person_conditions(followed(Who, _, _, _, _, Watches), Conditions, More) :-
    watch_conditions(Watches, Who, Conditions, More).
