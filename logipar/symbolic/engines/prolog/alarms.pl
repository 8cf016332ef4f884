                 /*******************************
                 *            ALARMS            *
                 *******************************/

% A watch(Alarm, Counter, Status, Verdict) follows one alarm.
%
%   - Counter is counter(Credit, ClearSeconds), or `tracker` for the alarm of
%     a state_alarm/1.
%   - Status is `off` or on(Start, DoubtSeconds).
%   - Verdict is that of the last moment: `clear`, `open`, holds(sure),
%     holds(unseen) for someone out of sight, or holds(unsure) if a state
%     outside the alarm's is possible too.
%
% Doubt never silences. An unknown literal counts as met. While an alarm is
% open, its counter stands still, and it does not end.

% Until not_watched. After so long in doubt, an alarm that is sure again is a
% new one.
blind_seconds(30.0).

% Until not_watched ends.
sight_seconds(5.0).

person_watches(Watches) :-
    findall(watch(State, tracker, off, clear), state_alarm(State), OfStates),
    findall(Watch, declared_watch(someone(_), Watch), Declared),
    append(OfStates, Declared, Watches).

room_watches([Blindness|Declared]) :-
    new_watch(not_watched, Blindness),
    findall(Watch, declared_watch(nobody(_), Watch), Declared).

declared_watch(About, Watch) :-
    enabled_alarm(Alarm, About, _),
    new_watch(Alarm, Watch).

new_watch(Alarm, watch(Alarm, counter(0.0, 0.0), off, clear)).

enabled_alarm(Alarm, About, When) :-
    alarm_when(Alarm, About, When),
    \+ alarm_disabled(Alarm).

has_alarm_on(Watches) :-
    memberchk(watch(_, _, on(_, _), _), Watches).

watch_conditions([], _, Conditions, Conditions).
watch_conditions([watch(Alarm, _, Status, _)|Watches], Who, Conditions0, Conditions) :-
    (   Status = on(Start, _)
    ->  Conditions0 = [condition(Alarm, Who, Start)|More]
    ;   Conditions0 = More
    ),
    watch_conditions(Watches, Who, More, Conditions).

step_person_watch(Now, Elapsed, Sample, tracker(_, _, Untracked), Watch0, Watch) :-
    Watch0 = watch(Alarm, Counter, Status0, _),
    (   Counter == tracker
    ->  person_verdict(Now, Sample, Alarm, [Alarm], [], Verdict),
        (   memberchk(Alarm-_, Untracked)
        ->  status_while_on(Now, Elapsed, Verdict, Status0, Status)
        ;   Status = off
        ),
        Watch = watch(Alarm, tracker, Status, Verdict)
    ;   once(alarm_when(Alarm, someone(States), When)),
        person_verdict(Now, Sample, Alarm, States, When, Verdict),
        step_watch(Now, Elapsed, Verdict, Watch0, Watch)
    ).

person_verdict(Now, Sample, Alarm, States, When, Verdict) :-
    (   may_be_in(States, Sample),
        applies(Now, Alarm, When, [Sample])
    ->  Sample = sample(_, State, _, Sight),
        (   \+ memberchk(State, States)
        ->  Verdict = open
        ;   \+ must_be_in(States, Sample)
        ->  Verdict = holds(unsure)
        ;   Sight == unseen
        ->  Verdict = holds(unseen)
        ;   Verdict = holds(sure)
        )
    ;   Verdict = clear
    ).

% The room is not watched while something has failed, or an alarm is in doubt.
step_room(Now, Elapsed, Fault, Followed, Samples, [Blindness0|Declared0], [Blindness|Declared]) :-
    maplist(step_nobody_watch(Now, Elapsed, Samples), Declared0, Declared),
    (   (   Fault == true
        ;   has_doubt(Declared)
        ;   member(followed(_, _, _, _, _, Watches), Followed),
            has_doubt(Watches)
        )
    ->  Verdict = holds(sure)
    ;   Verdict = clear
    ),
    step_watch(Now, Elapsed, Verdict, Blindness0, Blindness).

has_doubt(Watches) :-
    (   memberchk(watch(_, _, _, open), Watches)
    ->  true
    ;   memberchk(watch(_, _, _, holds(unsure)), Watches)
    ).

step_nobody_watch(Now, Elapsed, Samples, Watch0, Watch) :-
    Watch0 = watch(Alarm, _, _, _),
    once(alarm_when(Alarm, nobody(States), When)),
    (   \+ applies(Now, Alarm, When, Samples)
    ->  Verdict = clear
    ;   member(Sample, Samples),
        must_be_in(States, Sample)
    ->  Verdict = clear
    ;   member(Sample, Samples),
        may_be_in(States, Sample)
    ->  Verdict = open
    ;   Verdict = holds(sure)
    ),
    step_watch(Now, Elapsed, Verdict, Watch0, Watch).

may_be_in(States, sample(_, _, Possible, _)) :-
    member(State, Possible),
    memberchk(State, States),
    !.

must_be_in(States, sample(_, _, Possible, _)) :-
    subset(Possible, States).

% Alarm is within its hours, and someone meets its literals.
applies(now(_, _, _, Minute, Stale), Alarm, When, Samples) :-
    is_within_hours(Alarm, Minute),
    member(sample(Scene, _, _, _), Samples),
    \+ ( member(Literal, When),
         is_surely_false(Scene, Stale, Literal)
       ),
    !.

is_surely_false(Scene, Stale, Literal) :-
    literal_value(Scene, Literal, Truth),
    float(Truth),
    Truth =< 0.5,
    literal_fact(Literal, Fact),
    \+ memberchk(Fact, Stale).

is_within_hours(Alarm, Minute) :-
    (   Minute \== unknown,
        alarm_hours(Alarm, From, To)
    ->  minute_of_day(From, Start),
        minute_of_day(To, End),
        minute_of_day(24:0, Day),
        (Minute-Start) mod Day < (End-Start) mod Day
    ;   true
    ).

minute_of_day(Hours:Minutes, Minute) :-
    Minute is 60*Hours+Minutes.

step_watch(Now, Elapsed, Verdict, watch(Alarm, Counter0, Status0, _), watch(Alarm, Counter, Status, Verdict)) :-
    (   alarm_timing(Alarm, Delay, Release)
    ->  true
    ;   blind_seconds(Delay),
        sight_seconds(Release)
    ),
    (   Status0 == off
    ->  count_while_off(Verdict, Elapsed, Delay, Counter0, Counter, Switch)
    ;   count_while_on(Verdict, Elapsed, Release, Counter0, Counter, Switch)
    ),
    (   Switch == on
    ->  status_while_on(Now, Elapsed, Verdict, Status0, Status)
    ;   Status = off
    ).

% The credit rises while the alarm holds and falls while it is clear, so one
% odd sample does not reset it.
count_while_off(holds(_), Elapsed, Delay, counter(Credit0, _), counter(Credit, 0.0), Switch) :-
    Earned is Credit0+Elapsed,
    (   has_lasted(Earned, Delay)
    ->  Credit = 0.0,
        Switch = on
    ;   Credit = Earned,
        Switch = off
    ).
count_while_off(open, _, _, Counter, Counter, off).
count_while_off(clear, Elapsed, _, counter(Credit0, Clear), counter(Credit, Clear), off) :-
    Credit is max(0.0, Credit0-Elapsed).

count_while_on(holds(_), _, _, counter(Credit, _), counter(Credit, 0.0), on).
count_while_on(open, _, _, Counter, Counter, on).
count_while_on(clear, Elapsed, Release, counter(Credit, Clear0), counter(Credit, Clear), Switch) :-
    Clear is Clear0+Elapsed,
    (   has_lasted(Clear, Release)
    ->  Switch = off
    ;   Switch = on
    ).

status_while_on(now(_, Seconds, _, _, _), Elapsed, Verdict, Status0, on(Start, Doubt)) :-
    (   Status0 = on(Start0, Doubt0)
    ->  true
    ;   Start0 = Seconds,
        Doubt0 = 0.0
    ),
    (   Verdict == holds(sure),
        blind_seconds(Blind),
        has_lasted(Doubt0, Blind)
    ->  Start = Seconds
    ;   Start = Start0
    ),
    (   Verdict == holds(sure)
    ->  Doubt = 0.0
    ;   Verdict == clear
    ->  Doubt = Doubt0
    ;   Doubt is Doubt0+Elapsed
    ).
