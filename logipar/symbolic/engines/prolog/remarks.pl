                 /*******************************
                 *       REMARKS ON CELLS       *
                 *******************************/

% An empty cell and a mistyped category both make their column's facts false,
% which looks like a low or a common value.

% Remark is about a column(Name)-Cell pair whose column the rules need.
cell_remark(column(Name)-Raw, Remark) :-
    named_cell(Name-Raw, Column-Raw),
    is_needed_column(Column),
    read_cell(Raw, Cell),
    (   Cell == empty
    ->  Remark = empty_cell(Column)
    ;   column_categories(Column, Known),
        \+ ( member(Category, Known),
             is_category(Column, Category, Raw, Cell)
           )
    ->  Remark = new_category(Column, Raw)
    ).

is_needed_column(Column) :-
    sampled_facts(Needed),
    fact_column(Fact, Column, _),
    memberchk(Fact, Needed),
    !.

is_category(Column, Category, Raw, Cell) :-
    (   fact_column(_, Column, code(_))
    ->  code_key(Category, Key),
        code_key(Raw, Key)
    ;   read_cell(Category, Wanted),
        passes(equals(Wanted), Raw, Cell)
    ).

% A `missing` fact shows an empty cell, so that needs no warning.
warn_of_cell(Pair) :-
    (   cell_remark(Pair, Remark),
        \+ ( Remark = empty_cell(Column),
             fact_column(_, Column, missing)
           )
    ->  remark_text(Remark, Text),
        print_message(warning, format("~s", [Text]))
    ;   true
    ).

% Remark is about Scene, which the pairs in Given made.
scene_remark(Given, Scene, Remark) :-
    column_values(Column, _),
    once(column_remark(Given, Scene, Column, Remark)).
scene_remark(_, Scene, broken(A, B)) :-
    excludes(A, B),
    contradict(Scene, A-B).

column_remark(Given, _, Column, Remark) :-
    member(column(Name)-Raw, Given),
    named_cell(Name-Raw, Column-Raw),
    cell_remark(column(Name)-Raw, Remark).
column_remark(_, Scene, Column, empty_cell(Column)) :-
    fact_column(Fact, Column, missing),
    is_true(Scene, Fact),
    is_needed_column(Column).

remark_text(empty_cell(Column), Text) :-
    format(string(Text), "~q is empty here, so it counts as above no threshold and as none of the categories.",
           [Column]).
remark_text(new_category(Column, Raw), Text) :-
    format(string(Text), "~q holds ~q, which training never saw. Such a cell equals none of the categories.",
           [Column, Raw]).
remark_text(broken(A, B), Text) :-
    format(string(Text), "A constraint is broken: both ~q and ~q.", [A, B]).
