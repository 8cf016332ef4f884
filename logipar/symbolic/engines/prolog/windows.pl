                 /*******************************
                 *            WINDOWS           *
                 *******************************/

% The tolerance in comparing times. In binary, 0.8-0.5 is just above 0.3.
edge_seconds(1.0e-9).

% A window passes over a run of unknown samples that is no longer than this
% share of its span, once that run has ended.
unknown_share(0.1).

has_lasted(Seconds, Span) :-
    edge_seconds(Edge),
    Seconds >= Span-Edge.

is_longer(Seconds, Span) :-
    edge_seconds(Edge),
    Seconds > Span+Edge.

% There is a Fact-window(First, Queue, Gaps) for each derived fact, though a
% combined fact never uses its own. First is the time of the first sample.
new_windows(Windows) :-
    derived_facts(Derived),
    findall(Fact-window(never, queue([], []), gaps(never, never)), member(Fact, Derived), Windows).

% Binds Fact in Scene.
derive(Meaning, Time, Scene, Fact-Window0, Fact-Window) :-
    (   fact_window(Fact, Kind, Literal, Span)
    ->  literal_value(Scene, Literal, Truth),
        step_window(Meaning, Kind, Span, Time-Truth, Window0, Window, Value),
        fact_slot(Fact, Scene, Value)
    ;   compute_combined(Scene, Fact),
        Window = Window0
    ).

step_window(Meaning, Kind, Span, Time-Truth, window(First0, Queue0, Gaps0), window(First, Queue, Gaps), Value) :-
    unless_never(First0, Time, First),
    (   Truth == unknown
    ->  note_gap(Meaning, Span, Time, Gaps0, Gaps),
        Queue1 = Queue0
    ;   Gaps0 = gaps(_, LastLong),
        Gaps = gaps(never, LastLong),
        enqueue(Kind, sample(Time, Truth, _), Queue0, Queue1)
    ),
    edge_seconds(Edge),
    Start is Time-Span-Edge,
    forget(Kind, Start, Queue1, Queue),
    (   Kind == held,
        Meaning == current,
        \+ has_lasted(Time-First, Span)
    ->  Value = 0.0
    ;   findall(Each, window_value(Queue, Gaps, Start, Each), Values),
        derived_value(Kind, Values, Value)
    ).

unless_never(Time, Default, Result) :-
    (   Time == never
    ->  Result = Default
    ;   Result = Time
    ).

% A gaps(Since, LastLong) has the start of the present run of unknown samples,
% and the time of the last sample that made a run too long to pass over.
note_gap(Meaning, Span, Time, gaps(Since0, LastLong0), gaps(Since, LastLong)) :-
    unless_never(Since0, Time, Since),
    unknown_share(Share),
    (   (   Meaning == old
        ;   is_longer(Time-Since, Share*Span)
        )
    ->  LastLong = Time
    ;   LastLong = LastLong0
    ).

% A queue(Older, Newer) holds a window's known samples in two stacks: Older has
% the earliest on top, and Newer the latest. Each sample(Time, Truth, Extreme)
% has the extreme of itself and those below it. A sample moves once, so the
% work does not depend on the window's length.
enqueue(Kind, Sample, queue(Older, Newer0), queue(Older, Newer)) :-
    push_sample(Kind, Sample, Newer0, Newer).

forget(Kind, Start, Queue0, Queue) :-
    (   Queue0 = queue([sample(Time, _, _)|Older], Newer),
        Time < Start
    ->  forget(Kind, Start, queue(Older, Newer), Queue)
    ;   Queue0 = queue([], Newer),
        Newer \== []
    ->  foldl(push_sample(Kind), Newer, [], Older),
        forget(Kind, Start, queue(Older, []), Queue)
    ;   Queue = Queue0
    ).

push_sample(Kind, sample(Time, Truth, _), Stack, [sample(Time, Truth, Extreme)|Stack]) :-
    (   Stack = [sample(_, _, Below)|_]
    ->  extreme(Kind, Truth, Below, Extreme)
    ;   Extreme = Truth
    ).

window_value(queue([sample(_, _, Extreme)|_], _), _, _, Extreme).
window_value(queue(_, [sample(_, _, Extreme)|_]), _, _, Extreme).
window_value(_, gaps(Since, _), _, unknown) :-
    Since \== never.
window_value(_, gaps(_, LastLong), Start, unknown) :-
    LastLong \== never,
    LastLong >= Start.
