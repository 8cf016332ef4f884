% Nothing below depends on the rules: it is the same in every knowledge base
% that this release exports. It runs the clauses above.

:- use_module(library(aggregate)).
:- use_module(library(apply)).
:- use_module(library(assoc)).
:- use_module(library(dcg/basics), [eos//0, string//1]).
:- use_module(library(error)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- set_prolog_flag(optimise, true).

% So that a table may be empty.
:- discontiguous
    kb_fact/1, fact_prior/2, fact_fixed/1, fact_column/3, column_values/2,
    fact_window/4, fact_combined/3, fact_doubt/2, excludes/2, literal_words/2,
    state_alarm/1, unlikely/2, wait_at_start/0, column_categories/2.
