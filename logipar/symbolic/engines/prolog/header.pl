% Logi-PAR knowledge base, format 2
% fingerprint: $fingerprint
%
% Weighted rules over probabilistic facts, for SWI-Prolog. This is research
% software, not a medical device. To audit the rules, read down to the shared
% runtime. `logipar verify RULES --kb FILE` checks this file against them.
%
% Facts is a list of Fact-Value. A value is a number from 0 to 1, `true`,
% `false` or `unknown`, which reads as the fact's prior. column(Column)-Cell
% gives all the facts that read a table's column. Load this file and try:
%
%     ?- $module:example(Facts), print_why(Facts).
%     ?- $module:example(Facts), posterior(Facts, Pairs).
%     ?- $module:example(Facts), why_not(Facts, $other_state, Stopped).
%     ?- $module:example(Facts), track([0-Facts, 5-Facts], Moments).
%     ?- $module:example(Facts), alarms([0-[person(ann, Facts)]], Episodes).

:- module($module,
          [ classify/2, posterior/2, fires/3, why/2, why_not/3, print_why/1,
            what_if/3, counterfactual/3, counterfactual/4, counterfactuals/3,
            possible/2, bounds/3, settles/2, record_facts/2, track/2, track/3,
            alarms/2, scene/1, sufficient/2, kb_fact/1, kb_state/1,
            rule_body/2, rule_weight/3, excludes/2
          ]).
:- discontiguous
    rule_body/2, rule_weight/3, alarm_when/3, alarm_priority/2, alarm_timing/3,
    alarm_hours/3, alarm_disabled/1.
