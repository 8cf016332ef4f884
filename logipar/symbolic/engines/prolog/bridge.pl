:- module(logipar_bridge, []).
:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(http/json), [json_write/2]).

/** <module> What Python asks of a knowledge base

Every answer is one line of JSON: pyswip converts terms slowly and loses
their structure, and a subprocess has only text anyway.
*/

% Answer is {"answer": ...} from call(Request, Result), or {"error": Text}.
reply(Request, Answer) :-
    catch(( call(Request, Result)
          ->  Key = answer
          ;   Key-Result = error-"the query failed"
          ),
          Error,
          ( Key = error,
            format(string(Result), "~q", [Error])
          )),
    with_output_to(atom(Answer), (format('{"~w":', [Key]), emit(Result), write('}'))).

% Answer each request on standard input, until it ends. The marker sets an
% answer apart from anything that a file or a query prints.
serve :-
    prompt(_, ''),
    set_stream(user_output, encoding(utf8)),
    repeat,
    read_term(user_input, Request, []),
    (   Request == end_of_file
    ->  !
    ;   reply(Request, Answer),
        format("logipar-answer ~w~n", [Answer]),
        flush_output,
        fail
    ).

load(Id, Text, Module) :-
    setup_call_cleanup(open_string(Text, In), load_cleanly(Id, [stream(In)], Module), close(In)).

unload(Id, true) :-
    unload_file(Id).

% SWI-Prolog skips a clause that it cannot read, and carries on.
load_cleanly(Id, Options, Module) :-
    complaints(Before),
    load_files(logipar_bridge:Id, [imports([]), silent(true)|Options]),
    complaints(After),
    (   After =:= Before,
        source_file_property(Id, module(Module))
    ->  true
    ;   throw(does_not_load_cleanly_as_a_module)
    ).

complaints(Count) :-
    statistics(errors, Errors),
    statistics(warnings, Warnings),
    Count is Errors+Warnings.

solutions(Module, Text, Solutions) :-
    term_string(Goal, Text, [variable_names(Bindings)]),
    findall(Bindings, Module:Goal, Solutions).

% Rows hold a value for each of Facts.
posteriors(Module, Facts, Rows, Answers) :-
    maplist(row_posterior(Module, Facts), Rows, Answers).

row_posterior(Module, Facts, Row, Probabilities) :-
    pairs_keys_values(Pairs, Facts, Row),
    Module:posterior(Pairs, Posterior),
    pairs_values(Posterior, Probabilities).

states(Module, Facts, Rows, States) :-
    maplist(row_state(Module, Facts), Rows, States).

row_state(Module, Facts, Row, State) :-
    pairs_keys_values(Pairs, Facts, Row),
    Module:classify(Pairs, State).

% Stored is `nothing`, or what Python remembered, perhaps under other rules.
% What it shares with these rules by name is kept, and the rest starts afresh.
restart(Module, Meaning, Stored, true) :-
    Module:empty_memory(Meaning, Empty),
    (   Stored = stored(Time, People, Forgotten, Alarms)
    ->  Empty = memory(_, _, _, _, Watches0, Cache),
        maplist(restored_person(Module, Time), People, Followed),
        maplist(restored_watch(Alarms), Watches0, Watches),
        Memory = memory(Meaning, Time, Followed, Forgotten, Watches, Cache)
    ;   Memory = Empty
    ),
    nb_setval(Module, Memory).

restored_person(Module, Time, Stored, followed(Who, LastPresent, Sight, Windows, Tracker, Watches)) :-
    Stored = followed(Who, LastPresent, Sight, StoredWindows, StoredTracker, Alarms),
    Module:new_followed(Who, Time, followed(_, _, _, Windows0, Tracker0, Watches0)),
    maplist(restored_window(Module, StoredWindows), Windows0, Windows),
    maplist(restored_watch(Alarms), Watches0, Watches),
    restored_tracker(Module, StoredTracker, Watches, Tracker0, Tracker).

restored_window(Module, Stored, Fact-Empty, Fact-Window) :-
    (   Module:fact_window(Fact, Kind, Literal, Span),
        memberchk(window(Fact, Kind, Literal, Span, First, Samples, Gaps), Stored)
    ->  foldl(Module:enqueue(Kind), Samples, queue([], []), Queue),
        Window = window(First, Queue, Gaps)
    ;   Window = Empty
    ).

restored_watch(alarms(Counters, On), watch(Alarm, Counter0, _, Verdict), watch(Alarm, Counter, Status, Verdict)) :-
    (   Counter0 \== tracker,
        memberchk(counter(Alarm, Credit, Clear), Counters)
    ->  Counter = counter(Credit, Clear)
    ;   Counter = Counter0
    ),
    (   memberchk(on(Alarm, Start, Doubt), On)
    ->  Status = on(Start, Doubt)
    ;   Status = off
    ).

restored_tracker(Module, tracker(Tracked, StoredCredits, StoredUntracked), Watches, Fresh, Tracker) :-
    (   Module:kb_state(Tracked)
    ->  findall(State, Module:kb_state(State), States),
        maplist(stored_seconds(StoredCredits), States, Credits),
        findall(State, member(watch(State, tracker, on(_, _), _), Watches), On),
        maplist(stored_seconds(StoredUntracked), On, Untracked),
        Tracker = tracker(Tracked, Credits, Untracked)
    ;   Tracker = Fresh
    ).

stored_seconds(Stored, State, State-Seconds) :-
    (   memberchk(seconds(State, Found), Stored)
    ->  Seconds = Found
    ;   Seconds = 0.0
    ).

% Decides Moments as alarms/2 does, going on from the last call. Most moments
% have the answer of the one before, so Runs has Answer-Count.
follow(Module, Moments, Runs) :-
    nb_getval(Module, Memory0),
    foldl(moment_answer(Module), Moments, Answers, Memory0, Memory),
    nb_setval(Module, Memory),
    clumped(Answers, Runs).

moment_answer(Module, Moment, [States, Conditions], Memory0, Memory) :-
    Module:decide_moment(Moment, decision(_, Subjects, Conditions), Memory0, Memory),
    maplist(subject_states, Subjects, States).

subject_states(subject(Who, _, State, Tracked), [Who, State, Tracked]).

% A deployed file's tables, and what it answers.
examine(File, Tables, Facts, Rows, [Clauses, Posteriors, States]) :-
    load_cleanly(File, [], Module),
    findall([Text, Head],
            ( member(Name/Arity, Tables),
              functor(Head, Name, Arity),
              table_clause(Module, Head),
              format(string(Text), "~q", [Head])
            ),
            Clauses),
    posteriors(Module, Facts, Rows, Posteriors),
    states(Module, Facts, Rows, States).

% A file from an earlier release does not declare the tables that came later.
table_clause(Module, Head) :-
    functor(Head, Name, Arity),
    current_predicate(Module:Name/Arity),
    Module:Head.

emit(Term) :-
    (   float(Term),
        abs(Term) < inf
    ->  format("~16e", [Term])
    ;   integer(Term)
    ->  write(Term)
    ;   var(Term)
    ->  write(null)
    ;   is_list(Term)
    ->  write('['),
        emit_items(Term),
        write(']')
    ;   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments),
        write('{"term":'),
        emit([Name|Arguments]),
        write('}')
    ;   atom_string(Term, Text),
        json_write(current_output, Text)
    ).

emit_items([]).
emit_items([Item|Items]) :-
    emit(Item),
    (   Items == []
    ->  true
    ;   write(',')
    ),
    emit_items(Items).
