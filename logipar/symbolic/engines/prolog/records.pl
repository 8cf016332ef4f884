                 /*******************************
                 *          RAW RECORDS         *
                 *******************************/

%!  record_facts(+Record, -Facts) is det.
%
%   Facts are the column facts of Record, a list of Column-Cell such as
%   ['Age'-83, sex-female, 'Pulse'-'']. A cell is a number, an atom or a
%   string; '' is empty. Columns that no fact reads are ignored. Facts cannot
%   show an empty cell, or a category that training never saw, so each of
%   those gets a warning.

record_facts(Record, Facts) :-
    must_be_pairs(Record),
    maplist(named_cell, Record, Cells),
    findall(Fact-Truth, record_fact(Cells, Fact, Truth), Found),
    forall(member(Column-Raw, Cells), warn_of_cell(column(Column)-Raw)),
    Facts = Found.

named_cell(Name-Raw, Column-Raw) :-
    must_be(atomic, Name),
    atom_string(Column, Name).

record_fact(Cells, Fact, Truth) :-
    fact_column(Fact, Column, Test),
    findall(Raw, member(Column-Raw, Cells), Raws),
    (   Raws = [Raw]
    ->  cell_truth(Test, Raw, Truth)
    ;   Raws = [_, _|_]
    ->  permission_error(repeat, column, Column)
    ;   input_facts(Inputs),
        memberchk(Fact, Inputs)
    ->  existence_error(column, Column)
    ).

is_column_fact(Fact) :-
    once(fact_column(Fact, _, _)).

is_column_pair(Pair) :-
    subsumes_term(column(_)-_, Pair).

% Facts are those that Pair gives: itself, or all that read its column.
pair_facts(Pair, Facts) :-
    (   is_column_pair(Pair)
    ->  Pair = column(Name)-Raw,
        named_cell(Name-Raw, Column-Raw),
        (   fact_column(_, Column, _)
        ->  column_facts(Column, Raw, Facts)
        ;   existence_error(column, Name)
        )
    ;   Facts = [Pair]
    ).

column_facts(Column, Raw, Facts) :-
    findall(Fact-Truth,
            ( fact_column(Fact, Column, Test),
              cell_truth(Test, Raw, Truth)
            ),
            Facts).

cell_truth(Test, Raw, Truth) :-
    read_cell(Raw, Cell),
    (   passes(Test, Raw, Cell)
    ->  Truth = 1
    ;   Truth = 0
    ).

passes(missing, _, empty).
passes(above(Limit), _, Cell) :-
    (   string(Cell)
    ->  type_error(number, Cell)
    ;   number(Cell),
        Cell > Limit
    ).
passes(above_seconds(Limit), _, Cell) :-
    Cell \== empty,
    cell_seconds(Cell, Seconds),
    Seconds > Limit.
passes(code(Wanted), Raw, Cell) :-
    Cell \== empty,
    code_key(Wanted, Sought),
    (   code_key(Raw, Sought)
    ->  true
    ;   number(Raw),
        read_cell(Wanted, Number),
        number(Number),
        Number =:= Cell
    ->  type_error(text, Raw)           % 42 may have been 042, or 0042
    ).
passes(equals(Wanted), _, Cell) :-
    category(Cell, Found),
    category(Wanted, Sought),
    (   number(Found),
        number(Sought)
    ->  Found =:= Sought
    ;   Found == Sought
    ).

% A code is text: 042 is not 42. Letter case counts as it does in a category.
code_key(Raw, Key) :-
    (   float(Raw),
        abs(Raw) < 1.0e16,
        Raw =:= truncate(Raw)
    ->  Typed is truncate(Raw)
    ;   Typed = Raw
    ),
    atom_codes(Typed, Padded),
    once(phrase((spaces, string(Codes), spaces, eos), Padded)),
    (   Codes = [_, _, _|_]
    ->  maplist(ascii_lower, Codes, Key)
    ;   Key = Codes
    ).

% Yes, Y, true and 1 are one; so are Female and FEMALE, but not Aa and aa.
category(Cell, Category) :-
    string(Cell),
    string_codes(Cell, Codes),
    maplist(ascii_lower, Codes, Lower),
    (   memberchk(Lower, [`yes`, `y`, `true`])
    ->  Category = 1
    ;   memberchk(Lower, [`no`, `n`, `false`])
    ->  Category = 0
    ;   Lower = [_, _, _|_],
        string_codes(Category, Lower)
    ),
    !.
category(Cell, Cell).

ascii_lower(Code, Lower) :-
    (   between(0'A, 0'Z, Code)
    ->  Lower is Code + 32
    ;   Lower = Code
    ).

% Cell is `empty`, a float or a string. So 3, 3.0 and ' 3' are one value.
read_cell(Raw, Cell) :-
    must_be(atomic, Raw),
    (   number(Raw)
    ->  (   Raw =\= Raw
        ->  Cell = empty
        ;   float(Raw)
        ->  Cell = Raw
        ;   Cell is float(Raw)
        )
    ;   atom_codes(Raw, Padded),
        phrase((spaces, string(Codes), spaces, eos), Padded)
    ->  text_cell(Codes, Cell)
    ).

spaces -->
    [Code],
    { memberchk(Code, `\s\t\r\n\xa0\`) },
    !,
    spaces.
spaces -->
    [].

text_cell(Codes, Cell) :-
    string_codes(Text, Codes),
    (   memberchk(Text, ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "NaN", "nan", "NaT"])
    ->  Cell = empty
    ;   phrase(decimal(Number), Codes)
    ->  Cell = Number
    ;   Cell = Text
    ).

% Prolog's own syntax would read 0x1A and 1_000, and refuse .5 and 1e3.
decimal(Number) -->
    sign(Sign),
    (   one_of(`iI`), one_of(`nN`), one_of(`fF`)
    ->  { Size is inf }
    ;   figures(Whole),
        (   "."
        ->  figures(Fraction)
        ;   { Fraction = [] }
        ),
        { Whole-Fraction \== []-[] },
        exponent(Exponent),
        { append([`0`, Whole, `.`, Fraction, `0e`, Exponent], Codes),
          codes_float(Codes, Size)
        }
    ),
    { Number is copysign(Size, Sign) }.

codes_float(Codes, Float) :-
    catch(number_codes(Float, Codes), error(syntax_error(Problem), _), true),
    (   var(Problem)
    ->  true
    ;   Problem == float_underflow
    ->  Float = 0.0
    ;   Float is inf
    ).

exponent(Codes) -->
    (   one_of(`eE`)
    ->  sign(Sign),
        figures([First|Rest]),
        { Sign < 0
        ->  Codes = [0'-, First|Rest]
        ;   Codes = [First|Rest]
        }
    ;   { Codes = `0` }
    ).

sign(-1) --> "-", !.
sign(1) --> "+", !.
sign(1) --> [].

figures([Code|Codes]) -->
    [Code],
    { between(0'0, 0'9, Code) },
    !,
    figures(Codes).
figures([]) -->
    [].

one_of(Codes) -->
    [Code],
    { memberchk(Code, Codes) }.

% The seconds in "4 h 10 min", "0 days 04:10:00", "4:10" or "PT4H10M". The
% arithmetic is exact, so that 246 min is not above 4.1 h.
cell_seconds(Cell, Seconds) :-
    (   string(Cell),
        string_length(Cell, Length),
        Length =< 100,
        string_codes(Cell, Codes),
        maplist(duration_code, Codes, Plain),
        phrase(duration(Exact), Plain)
    ->  Seconds is float(Exact)
    ;   type_error(duration, Cell)
    ).

duration_code(0xA0, 0'\s) :-
    !.
duration_code(Code, Lower) :-
    ascii_lower(Code, Lower).

duration(Seconds) -->
    sign(Sign),
    (   iso_duration(Size)
    ;   clock_duration(Size)
    ;   duration_parts(none, Size)
    ),
    { Seconds is Sign * Size }.
% pandas writes minus an hour as "-1 days +23:00:00".
duration(Seconds) -->
    sign(Sign),
    duration_parts(none, Parts),
    sign(ClockSign),
    clock_duration(Clock),
    { Seconds is Sign * Parts + ClockSign * Clock }.

iso_duration(Seconds) -->
    "p",
    iso_parts([0'w-604800, 0'd-86400], Days),
    (   "t"
    ->  iso_parts([0'h-3600, 0'm-60, 0's-1], Times)
    ;   { Times = [] }
    ),
    { append(Days, Times, [First|Rest]),
      sum_list([First|Rest], Seconds)
    }.

iso_parts([], []) -->
    [].
iso_parts([Letter-Unit|Units], Parts) -->
    (   exact_amount(Amount),
        [Letter]
    ->  { Part is Amount * Unit,
          Parts = [Part|Rest]
        }
    ;   { Parts = Rest }
    ),
    iso_parts(Units, Rest).

clock_duration(Total) -->
    figures([First|Rest]),
    { number_codes(Hours, [First|Rest]) },
    sixtieths(Minutes),
    (   sixtieths(Seconds)
    ->  exact_fraction(Fraction)
    ;   { Seconds = 0,
          Fraction = 0
        }
    ),
    { Total is Hours * 3600 + Minutes * 60 + Seconds + Fraction }.

sixtieths(Count) -->
    ":",
    figures([Tens, Ones]),
    { number_codes(Count, [Tens, Ones]),
      Count < 60
    }.

duration_parts(Previous, Seconds) -->
    exact_amount(Amount),
    run_of(`\s`, _),
    run_of(`abcdefghijklmnopqrstuvwxyz`, Letters),
    { atom_codes(Word, Letters),
      unit_seconds(Word, Previous, Unit)
    },
    run_of(`\s,`, _),
    (   duration_parts(Unit, Rest)
    ->  []
    ;   { Rest = 0 }
    ),
    { Seconds is Amount * Unit + Rest }.

% Only after hours is m minutes. Elsewhere it may be metres, or months.
unit_seconds(m, 3600, 60) :-
    !.
unit_seconds(Word, _, Seconds) :-
    member(Seconds-Words,
           [ 1-[s, sec, secs, second, seconds],
             60-[min, mins, minute, minutes],
             3600-[h, hr, hrs, hour, hours],
             86400-[d, day, days],
             604800-[w, wk, wks, week, weeks]
           ]),
    memberchk(Word, Words),
    !.

exact_amount(Amount) -->
    figures([First|Rest]),
    exact_fraction(Fraction),
    { number_codes(Whole, [First|Rest]),
      Amount is Whole + Fraction
    }.

exact_fraction(Fraction) -->
    (   ".",
        figures([First|Rest])
    ->  { number_codes(Numerator, [First|Rest]),
          length([First|Rest], Places),
          Fraction is Numerator rdiv 10^Places
        }
    ;   { Fraction = 0 }
    ).

run_of(Allowed, [Code|Codes]) -->
    [Code],
    { memberchk(Code, Allowed) },
    !,
    run_of(Allowed, Codes).
run_of(_, []) -->
    [].
