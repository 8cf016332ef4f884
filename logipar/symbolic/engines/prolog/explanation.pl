                 /*******************************
                 *             WHY              *
                 *******************************/

%!  why(+Facts, -Trace) is det.
%
%   Trace is why(State, Probability, RunnerUp, Margin, BiasShare, Steps).
%   Steps has a fired(Rule, Strength, Share, Literals) for each rule whose
%   strength is above zero, and Literals a literal(Literal, Truth, Source)
%   for each of its literals. Source is `given`, or `prior` if the fact is
%   unknown. For a known combined fact it is decided_by(Input), with the
%   literal/3 of the input whose value the fact takes. BiasShare and the
%   Shares, added in order, are exactly Margin.

why(Facts, Trace) :-
    facts_scene(Facts, Scene),
    scene_scores(Scene, Scores),
    best(Scores, State-_),
    selectchk(State-_, Scores, Others),
    best(Others, RunnerUp-_),
    scene_posterior(Scene, Posterior),
    memberchk(State-Probability, Posterior),
    bias_gap(State, RunnerUp, BiasShare),
    findall(Step, fired(Scene, State, RunnerUp, Step), Steps),
    foldl(plus_share, Steps, BiasShare, Margin),
    Trace = why(State, Probability, RunnerUp, Margin, BiasShare, Steps).

fired(Scene, State, RunnerUp, fired(Rule, Strength, Share, Literals)) :-
    rule_body(Rule, Body),
    rule_strength(Scene, Rule, Strength),
    Strength > 0,
    weight_gap(Rule, State, RunnerUp, Gap),
    Share is Gap*Strength,
    maplist(traced_literal(Scene), Body, Literals).

traced_literal(Scene, Literal, literal(Literal, Truth, Source)) :-
    literal_truth(Scene, Literal, Truth),
    literal_fact(Literal, Fact),
    fact_slot(Fact, Scene, Value),
    (   \+ float(Value)
    ->  Source = prior
    ;   deciding_input(Scene, Fact, Input)
    ->  traced_literal(Scene, Input, Traced),
        Source = decided_by(Traced)
    ;   Source = given
    ).

% Input is the first that has the combined Fact's value, be that `unknown`.
deciding_input(Scene, Fact, Input) :-
    fact_combined(Fact, _, Literals),
    fact_slot(Fact, Scene, Value),
    member(Input, Literals),
    literal_value(Scene, Input, Value),
    !.

% Root is the fact at the end of the chain of inputs that decide Literal.
root_fact(Scene, Literal, Root) :-
    literal_fact(Literal, Fact),
    (   deciding_input(Scene, Fact, Input)
    ->  root_fact(Scene, Input, Root)
    ;   Root = Fact
    ).

plus_share(fired(_, _, Share, _), Sum0, Sum) :-
    Sum is Sum0+Share.

bias_gap(State, Rival, Gap) :-
    state_bias(State, For),
    state_bias(Rival, Against),
    Gap is For-Against.

%!  why_not(+Facts, +State, -Stopped) is det.
%
%   Stopped has a stopped(Rule, Literal, Truth, Worth) for each rule that
%   favours State over the winner and whose strength is at most 0.5. Literal
%   is its weakest, and Worth what State would gain were that literal true.
%   The greatest Worth comes first.

why_not(Facts, State, Stopped) :-
    must_be_state(State),
    facts_scene(Facts, Scene),
    winner(Scene, Winner),
    findall(Each, stopped(Scene, State, Winner, Each), Found),
    sort(4, @>=, Found, Stopped).

stopped(Scene, State, Winner, stopped(Rule, Weakest, Truth, Worth)) :-
    rule_body(Rule, Body),
    weight_gap(Rule, State, Winner, Gap),
    Gap > 0,
    rule_strength(Scene, Rule, Strength),
    Strength =< 0.5,
    map_list_to_pairs(literal_truth(Scene), Body, Truths),
    keysort(Truths, [Truth-Weakest|_]),
    selectchk(Weakest, Body, Others),
    foldl(times_truth(Scene), Others, 1.0, Rest),
    Worth is Gap*(Rest-Strength).

%!  print_why(+Facts) is det.
%
%   Print the trace of why/2 in words, and what unknown facts leave open.
%   Remark on each empty cell, new category and broken constraint. For that,
%   give a record's cells as column(Column)-Cell.

print_why(Given) :-
    must_be_pairs(Given),
    maplist(pair_facts, Given, Lists),
    append(Lists, Facts),
    why(Facts, why(State, Probability, RunnerUp, Margin, BiasShare, Steps)),
    state_label(State, Label),
    state_label(RunnerUp, Other),
    format("The state is ~s (probability ~2f). It leads ~s by ~2f:~n", [Label, Probability, Other, Margin]),
    partition(is_faint, Steps, Faint, Plain),
    facts_scene(Facts, Scene),
    maplist(print_step(Scene), Plain),
    (   Faint == []
    ->  true
    ;   foldl(plus_share, Faint, 0.0, Rest),
        print_share(round(100*Rest)/100),
        format("the rules that are all but off~n")
    ),
    print_share(BiasShare),
    format("the starting scores~n"),
    forall(scene_remark(Given, Scene, Remark), print_remark(Remark)),
    findall(Open, (possible(Facts, Each), Each \== State, state_label(Each, Open)), Opens),
    (   Opens == []
    ->  true
    ;   atomic_list_concat(Opens, ' or ', Listed),
        format("Some facts are unknown, so it could also be ~w.~n", [Listed])
    ).

print_remark(Remark) :-
    remark_text(Remark, Text),
    format("~s~n", [Text]).

is_faint(fired(_, Strength, _, _)) :-
    Strength < 0.005.

print_step(Scene, fired(Rule, Strength, Share, Literals)) :-
    print_share(Share),
    format("rule ~w, at strength ~2f~n", [Rule, Strength]),
    forall(member(Literal, Literals),
           ( format("           "),
             print_literal(Scene, Literal),
             nl
           )).

print_share(Share) :-
    (   Share < 0
    ->  Sign = (-)
    ;   Sign = (+)
    ),
    Size is abs(Share),
    format("  ~w~2f  ", [Sign, Size]).

print_literal(Scene, literal(Literal, Truth, Source)) :-
    once(literal_words(Literal, Words)),
    format("~s: ~2f", [Words, Truth]),
    print_source(Source, Scene, Literal).

print_source(given, _, _).
print_source(decided_by(Input), Scene, _) :-
    format(", decided by "),
    print_literal(Scene, Input).
print_source(prior, Scene, Literal) :-
    format(" (unknown, so its prior)"),
    root_fact(Scene, Literal, Root),
    (   literal_fact(Literal, Root)
    ->  true
    ;   format(", as ~w is unknown", [Root])
    ).
