                 /*******************************
                 *             TIME             *
                 *******************************/

%!  track(+Timeline, -Moments) is det.
%!  track(+Timeline, -Moments, -Completed) is det.
%
%   Timeline is a list of Seconds-Facts in order of time, and Moments has a
%   moment(Seconds, State, TrackedState, Alarm) for each. Windows and combined
%   facts are computed, in place of any that are given. Completed is Timeline
%   with their values, so each of its Facts can go to why/2.
%
%   TrackedState follows State once that has lasted for the delay. Alarm is
%   `true` while it is an alarm state, and until the release has passed. With
%   wait_at_start/0, an alarm state must last for the delay at the start of
%   Timeline too.

track(Timeline, Moments) :-
    track(Timeline, Moments, _).

track(Timeline, Moments, Completed) :-
    empty_memory(Memory),
    track_on(Timeline, Found, Filled, Memory, _),
    Moments = Found,
    Completed = Filled.

% A long timeline can be taken a piece at a time, with Memory between them.
track_on(Timeline, Moments, Completed, Memory0, Memory) :-
    must_be_pairs(Timeline),
    foldl(next_moment, Timeline, Moments, Completed, Memory0, Memory).

% There is a history for each derived fact, though only windows add to theirs.
empty_memory(memory(Histories, start)) :-
    derived_facts(Derived),
    findall(history([], [], never), member(_, Derived), Histories).

next_moment(Seconds-Facts, Moment, Seconds-All, memory(Histories0, Filter0), memory(Histories, Filter)) :-
    must_be(number, Seconds),
    must_be_pairs(Facts),
    Time is float(Seconds),
    (   Filter0 = filter(Before, _, _, _),
        Time < Before
    ->  domain_error(ascending_time, Seconds)
    ;   true
    ),
    exclude(has_key(is_derived), Facts, Given),
    sample_scene(Given, Scene),
    derived_facts(Derived),
    maplist(derive(Time, Scene), Derived, Computed, Histories0, Histories),
    require_input_facts(Scene),
    append(Given, Computed, All),
    winner(Scene, State),
    filter_step(Filter0, Time, State, Filter),
    filter_alarm(Filter, Tracked, Alarm),
    Moment = moment(Seconds, State, Tracked, Alarm).

sample_scene(Given, Scene) :-
    empty_scene(Scene),
    place_facts(Given, Scene),
    require_possible_columns(Scene),
    sampled_facts(Sampled),
    (   member(Fact, Sampled),
        fact_slot(Fact, Scene, Value),
        var(Value)
    ->  existence_error(value_for_fact, Fact)
    ;   true
    ).

derive(Time, Scene, Fact, Fact-Value, History0, History) :-
    fact_slot(Fact, Scene, Value),
    (   fact_window(Fact, Kind, Literal, Seconds)
    ->  literal_value(Scene, Literal, Truth),
        Start is Time-Seconds-1.0e-9,
        remember(Kind, Time, Truth, History0, History1),
        forget(Kind, Start, History1, History),
        findall(Each, history_value(History, Start, Each), Values),
        derived_value(Kind, Values, Value)
    ;   compute_combined(Scene, Fact),
        History = History0
    ).

% A history(Older, Newer, LastUnknown) holds a window's known samples as a
% queue of two stacks: Older has the earliest on top, and Newer the latest.
% Each sample(Time, Truth, Extreme) has the extreme of itself and those below
% it. A sample moves once, so the work does not depend on the window's length.
remember(Kind, Time, Truth, history(Older, Newer0, LastUnknown), History) :-
    (   Truth == unknown
    ->  History = history(Older, Newer0, Time)
    ;   push_sample(Kind, sample(Time, Truth, _), Newer0, Newer),
        History = history(Older, Newer, LastUnknown)
    ).

forget(Kind, Start, History0, History) :-
    (   History0 = history([sample(Time, _, _)|Older], Newer, LastUnknown),
        Time < Start
    ->  forget(Kind, Start, history(Older, Newer, LastUnknown), History)
    ;   History0 = history([], Newer, LastUnknown),
        Newer \== []
    ->  foldl(push_sample(Kind), Newer, [], Older),
        forget(Kind, Start, history(Older, [], LastUnknown), History)
    ;   History = History0
    ).

push_sample(Kind, sample(Time, Truth, _), Stack, [sample(Time, Truth, Extreme)|Stack]) :-
    (   Stack = [sample(_, _, Below)|_]
    ->  extreme(Kind, Truth, Below, Extreme)
    ;   Extreme = Truth
    ).

history_value(history([sample(_, _, Extreme)|_], _, _), _, Extreme).
history_value(history(_, [sample(_, _, Extreme)|_], _), _, Extreme).
history_value(history(_, _, LastUnknown), Start, unknown) :-
    LastUnknown \== never,
    LastUnknown >= Start.

filter_alarm(filter(Time, Tracked, _, LastAlarm), Tracked, Alarm) :-
    tracking(_, _, Release),
    (   (   state_alarm(Tracked)
        ;   LastAlarm \== never,
            Time-LastAlarm < Release-1.0e-9
        )
    ->  Alarm = true
    ;   Alarm = false
    ).

% A state earns a second of credit for each second that the rules give it, and
% loses one for each second that they do not.
filter_step(start, Time, State, Filter) :-
    findall(Each-0.0, kb_state(Each), Credits),
    first_tracked(State, First),
    filter_step(filter(Time, First, Credits, never), Time, State, Filter).
filter_step(filter(Before, Old, Credits0, LastAlarm0), Time, State, filter(Time, Tracked, Credits, LastAlarm)) :-
    Passed is Time-Before,
    maplist(earn(Passed, State, Old), Credits0, Earned),
    memberchk(State-Credit, Earned),
    tracking(Delay, UnlikelyDelay, _),
    (   unlikely(Old, State)
    ->  Wait is max(Delay, UnlikelyDelay)
    ;   Wait = Delay
    ),
    (   State \== Old,
        Credit >= Wait-1.0e-9
    ->  Tracked = State,
        findall(Each-0.0, kb_state(Each), Credits)
    ;   Tracked = Old,
        Credits = Earned
    ),
    (   state_alarm(Tracked)
    ->  LastAlarm = Time
    ;   LastAlarm = LastAlarm0
    ).

% While an alarm state waits at the start, the first state with no alarm is
% tracked.
first_tracked(State, Tracked) :-
    (   wait_at_start,
        state_alarm(State),
        tracking(Delay, _, _),
        Delay > 1.0e-9,
        kb_state(Quiet),
        \+ state_alarm(Quiet)
    ->  Tracked = Quiet
    ;   Tracked = State
    ).

% Until one is tracked, the alarm states earn together.
earn(Passed, State, Tracked, Each-Credit0, Each-Credit) :-
    (   Each == Tracked
    ->  Credit = 0.0
    ;   (   Each == State
        ;   state_alarm(Each),
            state_alarm(State),
            \+ state_alarm(Tracked)
        )
    ->  Credit is Credit0+Passed
    ;   Credit is max(0.0, Credit0-Passed)
    ).
