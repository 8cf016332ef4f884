                 /*******************************
                 *       THE TRACKED STATE      *
                 *******************************/

% A tracker(Tracked, Credits, Untracked) has State-Seconds for each state's
% credit, and for each alarm state whose alarm is on, since it was tracked.
% Before its first sample, it is fresh(at_start) or fresh(newcomer).
new_tracker(Before, fresh(Arrival)) :-
    (   Before == never
    ->  Arrival = at_start
    ;   Arrival = newcomer
    ).

step_tracker(fresh(Arrival), _, _, Sample, tracker(Tracked, Credits, Untracked)) :-
    first_tracked(Sample, Arrival, Tracked),
    findall(State-0.0, kb_state(State), Credits),
    keep_tracked_alarm(Tracked, [], Untracked).
step_tracker(tracker(Old, Credits0, Untracked0), Meaning, Elapsed, Sample, tracker(Tracked, Credits, Untracked)) :-
    (   Sample = sample(_, State, Possible, _)
    ->  include(is_open_alarm(Meaning, State), Possible, Open),
        maplist(earn(Meaning, Elapsed, State, Old, Open), Credits0, Earned),
        follow_state(State, Old, Open, Earned, Tracked, Credits)
    ;   Open = [],
        maplist(lose_credit(Elapsed), Credits0, Credits),
        Tracked = Old
    ),
    convlist(within_release(Elapsed, Open), Untracked0, Untracked1),
    keep_tracked_alarm(Tracked, Untracked1, Untracked).

% While an alarm state waits for its delay, the first state with no alarm is
% tracked.
first_tracked(missing, _, Tracked) :-
    once(kb_state(Tracked)).
first_tracked(sample(_, State, _, _), Arrival, Tracked) :-
    (   (   wait_at_start
        ;   Arrival == newcomer
        ),
        state_alarm(State),
        tracking(Delay, _, _),
        is_longer(Delay, 0.0),
        kb_state(Quiet),
        \+ state_alarm(Quiet)
    ->  Tracked = Quiet
    ;   Tracked = State
    ).

is_open_alarm(current, State, Each) :-
    Each \== State,
    state_alarm(Each).

% A state earns a second of credit for each second that the rules give it, and
% loses one for each second that they do not. Doubt never ends an alarm.
earn(Meaning, Elapsed, State, Tracked, Open, Each-Credit0, Each-Credit) :-
    (   Each == Tracked
    ->  Credit = 0.0
    ;   gains(Meaning, State, Tracked, Each),
        \+ is_held_back(Tracked, Open, Each)
    ->  Credit is Credit0+Elapsed
    ;   stands_still(Tracked, Open, Each)
    ->  Credit = Credit0
    ;   lose_credit(Elapsed, Each-Credit0, Each-Credit)
    ).

lose_credit(Elapsed, State-Credit0, State-Credit) :-
    Credit is max(0.0, Credit0-Elapsed).

% States gain together against a tracked one of the other kind, so flickering
% among them delays nothing.
gains(Meaning, State, Tracked, Each) :-
    State \== Tracked,
    (   Each == State
    ->  true
    ;   state_alarm(Tracked)
    ->  Meaning == current,
        \+ state_alarm(State),
        \+ state_alarm(Each)
    ;   state_alarm(State),
        state_alarm(Each)
    ).

is_held_back(Tracked, Open, State) :-
    memberchk(Tracked, Open),
    \+ state_alarm(State).

stands_still(Tracked, Open, State) :-
    Open \== [],
    (   \+ state_alarm(State)
    ->  memberchk(Tracked, Open)
    ;   state_alarm(Tracked)
    ->  memberchk(State, Open)
    ;   true
    ).

follow_state(State, Old, Open, Earned, Tracked, Credits) :-
    (   State \== Old,
        \+ is_held_back(Old, Open, State),
        memberchk(State-Credit, Earned),
        change_delay(Old, State, Delay),
        has_lasted(Credit, Delay)
    ->  Tracked = State,
        maplist(credit_after_change(Old, State, Open), Earned, Credits)
    ;   Tracked = Old,
        Credits = Earned
    ).

change_delay(Old, New, Seconds) :-
    tracking(Delay, UnlikelyDelay, _),
    (   unlikely(Old, New)
    ->  Seconds is max(Delay, UnlikelyDelay)
    ;   Seconds = Delay
    ).

credit_after_change(Old, New, Open, State-Credit0, State-Credit) :-
    (   \+ state_alarm(Old),
        \+ state_alarm(New),
        stands_still(Old, Open, State)
    ->  Credit = Credit0
    ;   Credit = 0.0
    ).

within_release(Elapsed, Open, State-Seconds0, State-Seconds) :-
    (   memberchk(State, Open)
    ->  Seconds = Seconds0
    ;   Seconds is Seconds0+Elapsed,
        tracking(_, _, Release),
        \+ has_lasted(Seconds, Release)
    ).

keep_tracked_alarm(Tracked, Untracked0, Untracked) :-
    (   state_alarm(Tracked)
    ->  delete(Untracked0, Tracked-_, Others),
        Untracked = [Tracked-0.0|Others]
    ;   Untracked = Untracked0
    ).
